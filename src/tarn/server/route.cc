#include "tarn/server/route.h"

#include <fmt/format.h>

#include "tarn/server/openapi.h"

namespace tarn::server {
namespace {

Reply Liveness(Call&) { return Json{{"Status", "ok"}}; }

Reply Document(Call&) { return OpenApiDocument(AllRoutes()); }

Reply Configuration(Call&) {
  Json endpoints = Json::array();
  for (const Route& route : AllRoutes()) {
    if (route.is_iceberg() && !route.path.ends_with("/config") &&
        !route.path.ends_with("/oauth/tokens"))
      endpoints.push_back(
          fmt::format("{} /v1/{{prefix}}{}", route.method, route.path.substr(kIcebergRoot.size())));
  }
  return Json{{"defaults", Json::object()},
              {"overrides", Json::object()},
              {"endpoints", endpoints},
              {"idempotency-key-lifetime", "PT30M"}};
}

}  // namespace

Rule Rule::Public() { return {"Anyone"}; }

Rule Rule::SignedIn() {
  return {"Anyone who has signed in", [](const Call&) {}};
}

Rule Rule::Administrator() {
  return {"MANAGE on the warehouse",
          [](const Call& call) { call.caller().Require(Privilege::kManage, {}); }};
}

Rule Rule::SeesNamespace() {
  return {"Any privilege on the namespace, or on something in it",
          [](const Call& call) { call.caller().RequireSight(Securable::Namespace(call.space())); }};
}

Rule Rule::OnNamespace(Privilege privilege) {
  return {ToString(privilege) + " on the namespace", [=](const Call& call) {
            call.caller().Require(privilege, Securable::Namespace(call.space()));
          }};
}

Rule Rule::AnyOnTable() {
  return {"Any privilege on the table or view",
          [](const Call& call) { call.caller().RequireAny(call.table()); }};
}

Rule Rule::OnTable(Privilege privilege) {
  return {ToString(privilege) + " on the table or view",
          [=](const Call& call) { call.caller().Require(privilege, call.table()); }};
}

Rule Rule::And(std::string_view more) const { return {fmt::format("{}; {}", text, more), check}; }

const Routes& AllRoutes() {
  static const Routes routes = [] {
    Routes all = {
        {"GET",
         "/healthz",
         "Tell whether the server is alive",
         Rule::Public(),
         200,
         Liveness,
         {.reply = R"({"Status": "string"})"}},
        {"GET", "/api/v1/openapi.json", "Describe every route", Rule::Public(), 200, Document},
        {"GET", "/iceberg/v1/config", "Configure a client", Rule::SignedIn(), 200, Configuration},
    };
    for (const auto part :
         {SignInRoutes,   NamespaceRoutes,   TableRoutes,     StorageRoutes,     PlanRoutes,
          ViewRoutes,     AccessRoutes,      DatasetRoutes,   UpkeepRoutes,      TemplateRoutes,
          UploadRoutes,   DeclarationRoutes, MigrationRoutes, MaintenanceRoutes, OptimizerRoutes,
          HealthRoutes,   OverviewRoutes,    LayoutRoutes,    HistoryRoutes,     MonitoringRoutes,
          PipelineRoutes, SqlRoutes,         CatalogRoutes}) {
      for (Route& route : part()) all.push_back(std::move(route));
    }
    return all;
  }();
  return routes;
}

}  // namespace tarn::server
