// Namespaces in the Iceberg REST catalog.
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/rest_json.h"
#include "tarn/server/iceberg_names.h"

namespace tarn::server {
namespace {

Reply Described(const Call& call, const std::string& space) {
  const std::string stored = RequireNamespace(call, space);
  return Json{{"namespace", Split(stored, '.')},
              {"properties", call.catalog.names().PropertiesOf(stored)}};
}

Reply ListNamespaces(Call& call) {
  std::string parent = NamespaceFromUrl(call.Query("parent").value_or(""));
  // PyIceberg escapes it twice.
  if (!call.catalog.names().FindNamespace(parent))
    parent = NamespaceFromUrl(PercentDecode(parent, /*plus_is_space=*/false));
  std::vector<std::string> spaces = call.catalog.names().NamespacesBelow(
      parent.empty() ? "" : RequireNamespace(call, parent), /*at_any_depth=*/false);
  Json reply = {{"next-page-token", KeepPage(call, spaces)}, {"namespaces", Json::array()}};
  for (const std::string& space : spaces) reply["namespaces"].push_back(Split(space, '.'));
  return reply;
}

Reply CreateNamespace(Call& call) {
  if (call.Body().at("namespace").empty()) throw Invalid("a namespace needs at least one level");
  const std::string space = ParseNamespace(call.Body()["namespace"]);
  if (!call.done && !call.catalog.names().CreateNamespace(
                        space, iceberg::ParseStrings(call.Body(), "properties")))
    throw Error(ErrorKind::kAlreadyExists, "Namespace already exists: {}", space);
  return Described(call, space);
}

Reply LoadNamespace(Call& call) { return Described(call, call.space()); }

Reply NamespaceExists(Call& call) {
  RequireNamespace(call, call.space());
  return {};
}

Reply DropNamespace(Call& call) {
  const std::string space = RequireNamespace(call, call.space());
  try {
    call.catalog.names().DropNamespace(space);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    throw HttpError(409, "NamespaceNotEmptyException",
                    fmt::format("Namespace {} is not empty", space));
  }
  return {};
}

Reply UpdateProperties(Call& call) {
  const std::string space = RequireNamespace(call, call.space());
  const alter::SetProperties change{
      iceberg::ParseStrings(call.Body(), "updates"),
      iceberg::Items(call.Body(), "removals").get<std::vector<std::string>>()};
  const Properties before = call.catalog.names().PropertiesOf(space);
  Json reply = {{"updated", Json::array()}, {"removed", Json::array()}, {"missing", Json::array()}};
  for (const auto& [key, value] : change.set) reply["updated"].push_back(key);
  for (const std::string& key : change.unset) {
    if (change.set.contains(key))
      throw HttpError(422, "UnprocessableEntityException",
                      fmt::format("the key {} is both updated and removed", key));
    reply[call.done || before.contains(key) ? "removed" : "missing"].push_back(key);
  }
  if (!call.done) call.catalog.names().AlterNamespace(space, change);
  return reply;
}

}  // namespace

Routes NamespaceRoutes() {
  const std::string all = "/iceberg/v1/namespaces";
  const Rule manages = Rule::OnNamespace(Privilege::kManage);
  return {
      {"GET", all, "List namespaces",
       Rule::SignedIn().And("it shows what the caller has privileges on"), 200, ListNamespaces},
      {"POST", all, "Create a namespace", Rule::SignedIn().And("MANAGE on its parent"), 200,
       CreateNamespace},
      {"GET", NamespacePath(), "Load a namespace", Rule::SeesNamespace(), 200, LoadNamespace},
      {"HEAD", NamespacePath(), "Tell whether a namespace exists", Rule::SeesNamespace(), 204,
       NamespaceExists},
      {"DELETE", NamespacePath(), "Drop an empty namespace", manages, 204, DropNamespace},
      {"POST", NamespacePath("/properties"), "Set and remove properties", manages, 200,
       UpdateProperties},
  };
}

}  // namespace tarn::server
