// Creating, reading, changing and dropping datasets.
#include "tarn/server/dataset_shapes.h"
#include "tarn/server/route.h"
#include "tarn/service/datasets.h"
#include "tarn/service/templates.h"

namespace tarn::server {
namespace {

// What a dataset was read as can be sent back, so these are taken, and change nothing.
Form DatasetForm(Call& call, Problems& problems) {
  Form::Names known = DatasetFields();
  known.insert(known.end(), {"Name", "Id", "Location"});
  return {call.Body(), "", problems, known};
}

Json Summary(const Catalog& catalog, const Table& table) {
  return {{"Name", table.name().ToQuoted()},
          {"Id", Split(table.id(), ' ')[0]},
          {"Format", table.format()},
          {"Location", table.location()},
          {"Owner", OrNull(catalog.InheritedProperty(table, property::kOwner))},
          {"Sensitivity", OrNull(catalog.InheritedProperty(table, property::kSensitivity))}};
}

Json DatasetReply(const Catalog& catalog, const Table& table) {
  Json reply = SpecJson(SpecOf(catalog, table));
  reply.update(Summary(catalog, table));
  return reply;
}

Reply PostDataset(Call& call) {
  Problems problems;
  const Form form = DatasetForm(call, problems);
  const std::string text = form.Required("Name");
  TableName name;
  const bool has_name = !text.empty() && form.Try("Name", [&] {
    name = ParseTableName(text);
    CheckNewNamespace(name.space);
    CheckNewName(name);
  });
  if (has_name) call.caller().Require(Privilege::kModify, Securable::Namespace(name.space));
  for (const char* field : {"Id", "Location"}) {
    if (form.Has(field)) form.Fail(field, "Tarn chooses it");
  }
  const DatasetSpec spec = ReadDataset(form, SourceOf(AllTemplates(call.catalog)));
  // Without a name, the rest can still be judged.
  StageDataset(has_name ? call.catalog : call.catalog.Unchecked(),
               has_name ? name : TableName{"new", "dataset"}, spec, form);
  problems.ThrowIfAny();
  return DatasetReply(call.catalog,
                      *CreateDataset(call.catalog, name, spec.Definition(), spec.governance));
}

Reply ListDatasets(Call& call) {
  std::vector<Pointer> tables = call.catalog.names().AllTables(/*waits_for_listing=*/true);
  std::ranges::sort(tables, {}, [](const Pointer& pointer) { return pointer.name.ToQuoted(); });
  const Securable scope = Securable::Namespace(call.Query("namespace").value_or(""));
  const std::string after = call.Query("after").value_or("");
  Json reply = {{"Datasets", Json::array()}, {"NextAfter", nullptr}};
  Json& list = reply["Datasets"];
  for (const Pointer& pointer : tables) {
    if (pointer.name.ToQuoted() <= after || !scope.Covers(pointer.name)) continue;
    // One that cannot be read hides no other.
    Json summary = {{"Name", pointer.name.ToQuoted()}};
    Problems().Try("",
                   [&] { summary = Summary(call.catalog, *call.catalog.LoadTable(pointer.name)); });
    const auto differs = [&](const char* field) {
      const auto wanted = call.Query(Lower(field));
      return wanted && !EqualsIgnoreCase(*wanted, ScalarText(summary[field]));
    };
    if (differs("Owner") || differs("Sensitivity")) continue;
    if (std::cmp_equal(list.size(), call.Page().limit)) {
      reply["NextAfter"] = list.back()["Name"];
      break;
    }
    list.push_back(std::move(summary));
  }
  return reply;
}

Reply GetDataset(Call& call) {
  return DatasetReply(call.catalog, *call.catalog.LoadTable(call.table()));
}

Reply PutDataset(Call& call) {
  const TablePtr table = call.catalog.LoadTable(call.table());
  Problems problems;
  const Form form = DatasetForm(call, problems);
  const Json stored = Summary(call.catalog, *table);
  for (const char* field : {"Name", "Id", "Location"}) {
    if (form.Has(field) && !EqualsIgnoreCase(form.Text(field), ScalarText(stored[field])))
      form.Fail(field, "it cannot be changed here");
  }
  DatasetSpec spec = ReadDataset(form, SourceOf(AllTemplates(call.catalog)));
  // An inherited value that is sent back stays inherited.
  std::erase_if(spec.governance.properties, [&](const auto& edit) {
    return form.Has("Id") &&
           (edit.first == property::kOwner || edit.first == property::kSensitivity) &&
           edit.second == call.catalog.InheritedProperty(*table, edit.first);
  });
  const DatasetChange change(
      call.catalog, table, spec, [](const FieldPath&) { return true; }, form);
  for (const Difference& difference : change.differences()) {
    if (difference.destroys && call.Query("allow-destroy") != "true")
      form.Fail(
          "", difference.text + ": this could destroy data; add ?allow-destroy=true if it should");
  }
  problems.ThrowIfAny();
  return DatasetReply(call.catalog, *change.Apply(call.catalog));
}

Reply DeleteDataset(Call& call) {
  const std::string purge = call.Query("purge").value_or("false");
  if (purge != "true" && purge != "false") throw Invalid("purge must be true or false");
  call.catalog.DropTable(call.table(), purge == "true");
  return {};
}

}  // namespace

Routes DatasetRoutes() {
  const std::string all = "/api/v1/datasets";
  static const std::string request = DatasetShape(R"("Name": "string", "Template": "string?")");
  static const std::string change = DatasetShape(R"("Template": "string?")");
  static const std::string reply =
      DatasetShape(R"("Name": "string", "Id": "string", "Location": "string")");
  return {
      {"POST",
       all,
       "Create a dataset from a payload, a template, or both",
       Rule::SignedIn().And("MODIFY on its namespace"),
       201,
       PostDataset,
       {request.c_str(), reply.c_str(), nullptr, Shapes::kUnchecked}},
      {"GET",
       all,
       "List datasets by name",
       Rule::SignedIn().And("it shows those that the caller has a privilege on"),
       200,
       ListDatasets,
       {.reply =
            R"({"NextAfter": "string?", "Datasets": [{"Name": "string", "Id": "string?", "Format": "string?",
         "Location": "string?", "Owner": "string?", "Sensitivity": "string?"}]})",
        .query =
            R"({"namespace": "string", "owner": "string", "sensitivity": "string", "after": "string", "limit": "integer"})"}},
      {"GET",
       all + "/{id}",
       "Get a dataset",
       Rule::AnyOnTable(),
       200,
       GetDataset,
       {.reply = reply.c_str()}},
      {"PUT",
       all + "/{id}",
       "Change the given fields of a dataset; null resets one",
       Rule::OnTable(Privilege::kModify).And("MANAGE for optimizers and retention"),
       200,
       PutDataset,
       {change.c_str(), reply.c_str(), R"({"allow-destroy": "boolean"})", Shapes::kUnchecked}},
      {"DELETE",
       all + "/{id}",
       "Drop a dataset, and with purge its files",
       Rule::OnTable(Privilege::kManage),
       204,
       DeleteDataset,
       {.query = R"({"purge": "boolean"})"}},
  };
}

}  // namespace tarn::server
