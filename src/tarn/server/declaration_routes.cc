// Plan, apply and export. A command reads the YAML, and sends its documents.
#include "tarn/gitops/plan.h"
#include "tarn/gitops/schema.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/server/route.h"

namespace tarn::server {
namespace {

std::vector<Declaration> DeclarationsOf(Call& call) {
  std::vector<Declaration> documents;
  for (const Json& each : iceberg::Items(call.Body(), "Documents")) {
    documents.push_back(
        {each["Kind"], each["Name"], Dump(each["Spec"]),
         iceberg::Optional<std::string>(each, "File").value_or("document"),
         iceberg::Optional<int>(each, "Line").value_or(static_cast<int>(documents.size()) + 1),
         iceberg::Optional<std::map<std::string, int>>(each, "Lines")
             .value_or(std::map<std::string, int>())});
  }
  return documents;
}

Reply PlanOrApply(Call& call) {
  const std::vector<Declaration> documents = DeclarationsOf(call);
  const gitops::Plan plan(call.catalog, call.services.warehouse.engine(), documents,
                          {call.Member("Set"), call.Flag("Prune")});
  if (call.http.path.ends_with("/apply"))
    plan.Apply(call.Flag("AllowDestroy"), call.http.is_abandoned);
  constexpr std::array kActions = {"keep", "create", "update", "delete", "release"};
  Json changes = Json::array();
  for (const gitops::PlannedStep& step : plan.steps()) {
    if (step.action == gitops::Step::kKeep) continue;
    Json differences = Json::array();
    for (const auto& [text, destroys] : step.differences)
      differences.push_back({{"Text", text}, {"Destroys", destroys}});
    changes.push_back(
        {{"Action", kActions[step.action]},
         {"Kind", step.key.first},
         {"Name", step.name},
         {"Drift", step.is_drift},
         {"Place", step.origin != nullptr ? Json(step.origin->Blame(Problem()).field) : Json()},
         {"Differences", differences}});
  }
  return Json{{"Changes", changes}, {"Unchanged", plan.steps().size() - changes.size()}};
}

Reply ExportAll(Call& call) {
  Json documents = Json::array();
  for (const Declaration& each : gitops::Export(call.catalog, call.services.warehouse.engine(),
                                                call.Query("topics") != "false"))
    documents.push_back(
        {{"Kind", each.kind}, {"Name", each.name}, {"Spec", Json::parse(each.spec)}});
  return Json{{"Documents", documents}};
}

}  // namespace

Routes DeclarationRoutes() {
  const Shapes shapes{
      R"({"Set": "string?", "Prune": "boolean?", "AllowDestroy": "boolean?",
      "Documents": [{"Kind": "string", "Name": "string", "Spec": "object", "File": "string?", "Line": "integer?",
                     "Lines": "object?"}]})",
      R"({"Unchanged": "integer", "Changes": [{"Action": "string", "Kind": "string", "Name": "string",
      "Drift": "boolean", "Place": "string?", "Differences": [{"Text": "string", "Destroys": "boolean"}]}]})"};
  const Rule rule = Rule::SignedIn().And("what each change takes by itself");
  return {
      {"POST", "/api/v1/plan", "Compare declarations with what exists", rule, 200, PlanOrApply,
       shapes},
      {"POST", "/api/v1/apply", "Make what exists follow declarations", rule, 200, PlanOrApply,
       shapes},
      {"GET",
       "/api/v1/export",
       "Get declarations for all that exists",
       Rule::Administrator(),
       200,
       ExportAll,
       {.reply = R"({"Documents": [{"Kind": "string", "Name": "string", "Spec": "object"}]})",
        .query = R"({"topics": "boolean"})"}},
      {"GET", "/api/v1/declarations.schema.json", "Get the JSON Schema of a declaration",
       Rule::Public(), 200, [](Call&) -> Reply { return gitops::DocumentSchema(); }},
  };
}

}  // namespace tarn::server
