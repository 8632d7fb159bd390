// Views in the Iceberg REST catalog.
#include "tarn/base/error.h"
#include "tarn/iceberg/rest_json.h"
#include "tarn/iceberg/view_file.h"
#include "tarn/server/iceberg_names.h"

namespace tarn::server {
namespace {

Reply ViewResult(const StoredView& view) {
  return Json{{"metadata-location", view.file},
              {"metadata", Json::parse(iceberg::ToJsonText(view.metadata))},
              {"config", Json::object()}};
}

Reply Current(const Call& call, const TableName& name) {
  const auto view = call.catalog.views().Find(name);
  if (!view) throw Missing(name, Relation::kView);
  return ViewResult(*view);
}

Reply ListViews(Call& call) { return ListRelations(call, Relation::kView); }

Reply CreateView(Call& call) {
  const TableName name = NewName(call, Relation::kView);
  if (call.done) return Current(call, name);
  std::vector<iceberg::ViewUpdate> updates;
  BlamingCaller([&] { updates = iceberg::ParseCreateView(call.Body()); });
  try {
    return ViewResult(call.catalog.views().Create(name, updates));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    // What Iceberg Java raises when it finds the same fault itself.
    throw HttpError(400, "IllegalArgumentException", error.what());
  }
}

Reply RegisterView(Call& call) {
  const TableName name = NewName(call, Relation::kView);
  if (!call.done)
    BlamingCaller(
        [&] { call.catalog.views().Register(name, call.Body().at("metadata-location")); });
  return Current(call, name);
}

Reply LoadView(Call& call) { return Current(call, call.table()); }

Reply ViewExists(Call& call) {
  RequireRelation(call, call.table(), Relation::kView);
  return {};
}

Reply CommitView(Call& call) {
  const TableName name = RequireRelation(call, call.table(), Relation::kView).name;
  if (call.done) return Current(call, name);
  std::vector<iceberg::ViewUpdate> updates;
  BlamingCaller([&] { updates = iceberg::ParseViewUpdates(call.Body()); });
  return ViewResult(
      call.catalog.views().Change(name, updates, iceberg::ParseViewRequirements(call.Body())));
}

Reply DropView(Call& call) {
  call.catalog.names().Remove(RequireRelation(call, call.table(), Relation::kView),
                              Names::Removal::kDrop);
  return {};
}

Reply RenameView(Call& call) { return RenameRelation(call, Relation::kView); }

}  // namespace

Routes ViewRoutes() {
  const std::string all = NamespacePath("/views");
  const std::string one = all + "/{view}";
  return {
      {"GET", all, "List views", Rule::SeesNamespace(), 200, ListViews},
      {"POST", all, "Create a view", Rule::OnNamespace(Privilege::kModify), 200, CreateView},
      {"POST", NamespacePath("/register-view"), "Register a view", Rule::Administrator(), 200,
       RegisterView},
      {"GET", one, "Load a view", Rule::AnyOnTable(), 200, LoadView},
      {"HEAD", one, "Tell whether a view exists", Rule::AnyOnTable(), 204, ViewExists},
      {"POST", one, "Commit to a view", Rule::OnTable(Privilege::kModify), 200, CommitView},
      {"DELETE", one, "Drop a view", Rule::OnTable(Privilege::kManage), 204, DropView},
      {"POST", "/iceberg/v1/views/rename", "Rename a view",
       Rule::SignedIn().And("MANAGE on it, and MODIFY on its new namespace"), 204, RenameView},
  };
}

}  // namespace tarn::server
