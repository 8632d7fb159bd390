// Principals, roles and the audit trail.
#include <algorithm>

#include "tarn/iceberg/schema_json.h"
#include "tarn/server/route.h"

namespace tarn::server {
namespace {

Json GrantsJson(const std::vector<Grant>& grants) {
  Json list = Json::array();
  for (const auto& [privilege, on] : grants)
    list.push_back({{"Privilege", ToString(privilege)},
                    {"Namespace", OrNull(on.space)},
                    {"Table", OrNull(on.name)}});
  return list;
}

Reply WhoAmI(Call& call) {
  const Caller& caller = call.caller();
  return Json{
      {"Name", caller.name}, {"Roles", caller.roles}, {"Grants", GrantsJson(caller.grants)}};
}

Reply ListPrincipals(Call& call) {
  Json list = Json::array();
  for (const auto& [name, roles] : call.catalog.access().Principals())
    list.push_back({{"Name", name}, {"Roles", roles}});
  return Json{{"Principals", list}};
}

Reply CreatePrincipal(Call& call) {
  const Principal principal{call.Body()["Name"],
                            iceberg::Items(call.Body(), "Roles").get<std::vector<std::string>>()};
  return Json{{"Name", principal.name},
              {"Roles", principal.roles},
              {"Secret", OrNull(call.catalog.access().CreatePrincipal(principal))}};
}

Reply DeletePrincipal(Call& call) {
  call.catalog.access().DeletePrincipal(call.Parameter("principal"));
  return {};
}

Reply RotateSecret(Call& call) {
  const std::string& name = call.Parameter("principal");
  return Json{{"Name", name}, {"Secret", call.catalog.access().RotateSecret(name)}};
}

Reply ListRoles(Call& call) {
  Json list = Json::array();
  for (const auto& [name, grants] : call.catalog.access().Roles())
    list.push_back({{"Name", name}, {"Grants", GrantsJson(grants)}});
  return Json{{"Roles", list}};
}

// With those that it inherits.
Reply ListTableGrants(Call& call) {
  const TableName table = call.catalog.LoadTable(call.table())->name();
  Json list = Json::array();
  for (auto& [role, grants] : call.catalog.Unchecked().access().Roles()) {
    const bool is_own = std::ranges::contains(call.caller().roles, role);
    if (!is_own && !call.caller().Has(Privilege::kManage, table)) continue;
    std::erase_if(grants, [&](const Grant& grant) { return !grant.on.Covers(table); });
    for (Json& grant : GrantsJson(grants)) list.emplace_back(std::move(grant))["Role"] = role;
  }
  return Json{{"Grants", list}};
}

Reply CreateRole(Call& call) {
  call.catalog.access().CreateRole(call.Body()["Name"]);
  return call.Body();
}

Reply DeleteRole(Call& call) {
  call.catalog.access().DeleteRole(call.Parameter("role"));
  return {};
}

Reply SetMember(Call& call) {
  call.catalog.access().SetMember(call.Parameter("role"), call.Parameter("principal"),
                                  call.http.method == "PUT");
  return {};
}

Reply AuditTrail(Call& call) {
  Json list = Json::array();
  for (const AuditEntry& entry : call.catalog.records().AuditTrail(
           call.Query("table").transform(ParseTableName), call.Page())) {
    list.push_back({{"Id", entry.id},
                    {"Time", TimeText(entry.time_ms)},
                    {"Principal", entry.principal},
                    {"Action", entry.action},
                    {"Namespace", OrNull(entry.on.space)},
                    {"Table", OrNull(entry.on.name)},
                    {"Detail", entry.detail}});
  }
  return Json{{"Entries", list}};
}

}  // namespace

Routes AccessRoutes() {
  const std::string principals = "/api/v1/principals";
  const std::string roles = "/api/v1/roles";
  const std::string member = roles + "/{role}/principals/{principal}";
  const Rule administers = Rule::Administrator();
  return {
      {"GET",
       "/api/v1/whoami",
       "Show the caller's roles and grants",
       Rule::SignedIn(),
       200,
       WhoAmI,
       {.reply = R"({"Name": "string", "Roles": ["string"],
                     "Grants": [{"Privilege": "string", "Namespace": "string?", "Table": "string?"}]})"}},
      {"GET",
       principals,
       "List principals",
       administers,
       200,
       ListPrincipals,
       {.reply = R"({"Principals": [{"Name": "string", "Roles": ["string"]}]})"}},
      {"POST",
       principals,
       "Create a principal, and show its secret once",
       administers,
       201,
       CreatePrincipal,
       {R"({"Name": "string", "Roles": ["string"]})",
        R"({"Name": "string", "Roles": ["string"], "Secret": "string?"})"}},
      {"DELETE", principals + "/{principal}", "Delete a principal", administers, 204,
       DeletePrincipal},
      {"POST",
       principals + "/{principal}/secret",
       "Replace a secret, which ends its tokens",
       administers,
       200,
       RotateSecret,
       {.reply = R"({"Name": "string", "Secret": "string"})"}},
      {"GET",
       roles,
       "List roles with their grants",
       administers,
       200,
       ListRoles,
       {.reply = R"({"Roles": [{"Name": "string",
                     "Grants": [{"Privilege": "string", "Namespace": "string?", "Table": "string?"}]}]})"}},
      {"POST",
       roles,
       "Create a role",
       administers,
       201,
       CreateRole,
       {R"({"Name": "string"})", R"({"Name": "string"})"}},
      {"DELETE", roles + "/{role}", "Delete a role and its grants", administers, 204, DeleteRole},
      {"PUT", member, "Give a principal a role", administers, 204, SetMember},
      {"DELETE", member, "Take a role from a principal", administers, 204, SetMember},
      {"GET",
       "/api/v1/datasets/{id}/grants",
       "List the grants that reach a table",
       Rule::AnyOnTable().And("without MANAGE it shows those of the caller's roles"),
       200,
       ListTableGrants,
       {.reply =
            R"({"Grants": [{"Role": "string", "Privilege": "string", "Namespace": "string?", "Table": "string?"}]})"}},
      {"GET",
       "/api/v1/audit",
       "List changes, newest first",
       Rule::SignedIn().And("it shows what the caller manages"),
       200,
       AuditTrail,
       {.reply = R"({"Entries": [{"Id": "integer", "Time": "string", "Principal": "string",
                     "Action": "string", "Namespace": "string?", "Table": "string?", "Detail": "string"}]})",
        .query = R"({"table": "string", "before": "integer", "limit": "integer"})"}},
  };
}

}  // namespace tarn::server
