// principal, role and audit.
#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/cli/commands.h"
#include "tarn/cli/output.h"
#include "tarn/cli/replies.h"

namespace tarn::cli {
namespace {

// The members in the given order, under the lower-case keys that commands print.
Document Picked(const Json& object, std::initializer_list<const char*> keys) {
  Document picked = Document::object();
  for (const char* key : keys) {
    if (object.contains(key)) picked[Lower(key)] = object[key];
  }
  return picked;
}

std::string TextOf(const Document& value) {
  if (value.is_string() || value.is_null()) return value.is_null() ? "" : value.get<std::string>();
  if (value.contains("privilege")) {
    return fmt::format(
        "{} on {}", TextOf(value["privilege"]),
        Securable(TableName{TextOf(value["namespace"]), TextOf(value["table"])}).ToString());
  }
  if (!value.is_array()) return value.dump();
  std::vector<std::string> parts;
  for (const Document& element : value) parts.push_back(TextOf(element));
  return Join(parts, ", ");
}

int PrintList(const Environment& env, const Json& list, std::initializer_list<const char*> keys) {
  Document items = Document::array();
  for (const Json& item : list) {
    items.push_back(Picked(item, keys));
    if (!item.contains("Grants")) continue;
    for (size_t i = 0; const Json& grant : item["Grants"])
      items.back()["grants"][i++] = Picked(grant, {"Privilege", "Namespace", "Table"});
  }
  if (env.json) {
    fmt::println("{}", items.dump());
    return kDone;
  }
  std::vector<sql::ResultColumn> columns;
  for (const char* key : keys) columns.push_back({Lower(key)});
  std::vector<std::vector<sql::Cell>> rows;
  for (const Document& item : items) {
    rows.emplace_back();
    for (const Document& value : item) rows.back().emplace_back(TextOf(value));
  }
  PrintTable(columns, rows);
  return kDone;
}

int Confirm(const Environment& env, const Document& document, const std::string& sentence) {
  fmt::println("{}", env.json ? document.dump() : sentence);
  return kDone;
}

int ShowSecret(const Environment& env, const Json& reply, const char* what) {
  const std::string name = reply.at("Name");
  std::string text = fmt::format("{} {}", what, name);
  if (reply.at("Secret").is_string())
    text += fmt::format(". Its credential is shown only now:\n{}:{}", name,
                        reply["Secret"].get<std::string>());
  return Confirm(env, Picked(reply, {"Name", "Roles", "Secret"}), text);
}

Json Call(const Environment& env, const std::string& method, const std::string& path,
          const Json& body = nullptr) {
  return CallApi(env, method, path, body,
                 body.contains("Name") ? IfMissing::kCreate : IfMissing::kFail);
}

}  // namespace

int RunPrincipal(const Environment& env, const AccessArguments& arguments) {
  const auto& [verb, name, others] = arguments;
  const std::string path = "/principals/" + PercentEncode(name);
  if (verb == "list")
    return PrintList(env, Call(env, "GET", "/principals").at("Principals"), {"Name", "Roles"});
  if (verb == "create")
    return ShowSecret(env, Call(env, "POST", "/principals", {{"Name", name}, {"Roles", others}}),
                      "Created the principal");
  if (verb == "rotate")
    return ShowSecret(env, Call(env, "POST", path + "/secret"), "Replaced the secret of");
  Call(env, "DELETE", path);
  return Confirm(env, {{"name", name}}, "Deleted the principal " + name);
}

int RunRole(const Environment& env, const AccessArguments& arguments) {
  const auto& [verb, name, others] = arguments;
  const std::string path = "/roles/" + PercentEncode(name);
  if (verb == "list")
    return PrintList(env, Call(env, "GET", "/roles").at("Roles"), {"Name", "Grants"});
  if (verb == "create") {
    Call(env, "POST", "/roles", {{"Name", name}});
    return Confirm(env, {{"name", name}}, "Created the role " + name);
  }
  if (verb == "delete") {
    Call(env, "DELETE", path);
    return Confirm(env, {{"name", name}}, "Deleted the role " + name);
  }
  const std::string& principal = others.at(0);
  Call(env, verb == "assign" ? "PUT" : "DELETE", path + "/principals/" + PercentEncode(principal));
  return Confirm(env, {{"role", name}, {"principal", principal}},
                 fmt::format("{} {} the role {}", principal,
                             verb == "assign" ? "has" : "no longer has", name));
}

int RunAudit(const Environment& env, const AuditArguments& arguments) {
  std::string path =
      fmt::format("/audit?limit={}&before={}", arguments.page.limit, arguments.page.before);
  if (!arguments.table.empty()) path += "&table=" + PercentEncode(arguments.table);
  return PrintList(env, Call(env, "GET", path).at("Entries"),
                   {"Id", "Time", "Principal", "Action", "Namespace", "Table", "Detail"});
}

}  // namespace tarn::cli
