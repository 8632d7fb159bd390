// A table's snapshots and schemas.
#include <ranges>
#include <set>

#include "tarn/server/route.h"
#include "tarn/table/history.h"

namespace tarn::server {
namespace {

Reply ListSnapshots(Call& call) {
  const TablePtr table = call.catalog.LoadTable(call.table());
  std::vector<Version> versions = table->versions();
  std::ranges::reverse(versions);
  const auto head = table->Head().snapshot;
  const auto on_main = IdsOf(MainVersions(*table)) | std::ranges::to<std::set>();
  Json refs = Json::array();
  for (const auto& [name, ref] : table->refs())
    refs.push_back({{"Name", name},
                    {"Type", ref.is_branch ? "branch" : "tag"},
                    {"SnapshotId", IdText(ref.snapshot)}});
  return Json{{"Total", versions.size()},
              {"Refs", refs},
              {"Snapshots", PageOf(call, versions, [&](const Version& version) -> Json {
                 return {{"Id", IdText(version.id)},
                         {"ParentId", IdText(version.parent)},
                         {"Time", TimeText(version.timestamp_ms)},
                         {"Operation", version.operation},
                         {"IsCurrent", version.id == head},
                         {"IsOnMain", on_main.contains(version.id)},
                         {"Summary", version.summary}};
               })}};
}

Reply ListSchemas(Call& call) {
  const TablePtr table = call.catalog.LoadTable(call.table());
  Json list = Json::array();
  const std::vector<SchemaVersion> versions = SchemaVersions(*table);
  for (const auto& [schema, first] : versions) {
    Json columns = Json::array();
    for (const Field& field : schema->fields)
      columns.push_back({{"Name", field.name},
                         {"Type", ToString(field.type)},
                         {"Required", field.required},
                         {"Comment", OrNull(field.doc)}});
    list.push_back({{"Version", list.size() + 1},
                    {"IsCurrent", list.size() + 1 == versions.size()},
                    {"FirstSnapshotId", first ? IdText(first->id) : Json()},
                    {"Time", first ? Json(TimeText(first->timestamp_ms)) : Json()},
                    {"Columns", columns}});
  }
  return Json{{"Schemas", list}};
}

Reply DiffSchemas(Call& call) {
  const TablePtr table = call.catalog.LoadTable(call.table());
  const auto schema_at = [&](const char* name) {
    const std::string text = call.Query(name).value_or("current");
    if (text == "current") return table->Head().schema;
    const auto id = ParseNumber<SnapshotId>(text);
    if (!id) throw Invalid("{} must be the id of a snapshot, or current", name);
    return table->Resolve(*id).schema;
  };
  Json changes = Json::array();
  for (const auto& [kind, column, before, after] : Diff(*schema_at("from"), *schema_at("to")))
    changes.push_back(
        {{"Kind", kind}, {"Column", column}, {"Before", OrNull(before)}, {"After", OrNull(after)}});
  return Json{{"Changes", changes}};
}

}  // namespace

Routes HistoryRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  return {
      {"GET",
       dataset + "/snapshots",
       "List a table's snapshots, newest first, with its branches and tags",
       reads,
       200,
       ListSnapshots,
       {.reply =
            R"({"Total": "integer", "Refs": [{"Name": "string", "Type": "string", "SnapshotId": "string"}],
        "Snapshots": [{"Id": "string", "ParentId": "string?", "Time": "string", "Operation": "string",
        "IsCurrent": "boolean", "IsOnMain": "boolean", "Summary": "object"}]})",
        .query = R"({"offset": "integer", "limit": "integer"})"}},
      {"GET",
       dataset + "/schemas",
       "List the schemas that a table has had, oldest first",
       reads,
       200,
       ListSchemas,
       {.reply =
            R"({"Schemas": [{"Version": "integer", "IsCurrent": "boolean", "FirstSnapshotId": "string?",
        "Time": "string?", "Columns": [{"Name": "string", "Type": "string", "Required": "boolean", "Comment": "string?"}]}]})"}},
      {"GET",
       dataset + "/schemas/diff",
       "Compare the schemas of two snapshots",
       reads,
       200,
       DiffSchemas,
       {.reply =
            R"({"Changes": [{"Kind": "string", "Column": "string", "Before": "string?", "After": "string?"}]})",
        .query = R"({"from": "string", "to": "string"})"}},
  };
}

}  // namespace tarn::server
