// The optimizers' settings and runs, and the pause.
#include "tarn/base/text.h"
#include "tarn/maintenance/runs.h"
#include "tarn/server/jobs.h"
#include "tarn/server/route.h"
#include "tarn/service/dataset_json.h"

namespace tarn::server {
namespace {

// What the path names: a dataset, a namespace, or else the catalog.
struct Subject {
  explicit Subject(const Call& call) {
    if (call.HasParameter("id")) table = call.catalog.LoadTable(call.table());
    scope = table ? Scope::Of(*table)
                  : Scope::OfNamespace(call.HasParameter("namespace")
                                           ? call.catalog.names().RequireNamespace(call.space())
                                           : "");
  }

  TablePtr table;
  Scope scope;
};

OptimizerType RequiredType(const Call& call) {
  const auto type = call.Query("type");
  if (!type || call.CountQuery("type") > 1)
    throw Invalid("the request needs one type")
        .Hint("add ?type=compaction, ?type=retention or ?type=orphan-file-deletion");
  return ParseOptimizerType(*type);
}

Json OptimizerJson(const Call& call, const Subject& subject, OptimizerType type) {
  const Optimizer optimizer = Optimizer::Of(call.catalog, subject.scope, subject.table.get(), type);
  Json json = {{"Type", NameOf(type)},
               {"Enabled", optimizer.is_enabled},
               {"Source", optimizer.source},
               {"Paused", call.catalog.optimizers().FindPause(subject.scope).has_value()},
               {"Warnings", Json::array()}};
  for (const OptimizerField& field : FieldsOf(type)) {
    json["Configuration"][field.name] = OptimizerValue(field, optimizer.Text(field.name));
    json["Sources"][field.name] = optimizer.settings.find(field.name)->second.source;
  }
  if (type == OptimizerType::kCompaction && subject.table &&
      json["Configuration"]["Columns"].empty())
    json["Configuration"]["Columns"] = SortOrderColumns(*subject.table);
  if (type == OptimizerType::kOrphans && optimizer.orphans().window_ms < kSafeOrphanWindowMs)
    json["Warnings"].push_back(
        "a window of under a day may delete the files of a writer that has yet to commit");
  return json;
}

Reply GetOptimizers(Call& call) {
  const Subject subject(call);
  if (call.Query("type")) return OptimizerJson(call, subject, RequiredType(call));
  Json all = Json::array();
  for (const OptimizerType type : kOptimizerTypes)
    all.push_back(OptimizerJson(call, subject, type));
  return Json{{"Optimizers", all}};
}

// JSON's own spelling makes a value of the wrong type fail the field's check.
std::optional<std::string> FieldText(const std::string& name, const Json& value,
                                     std::vector<std::string>& problems) {
  if (value.is_null()) return std::nullopt;
  if (name == "Strategy" && value.is_string()) return value.get<std::string>();
  if (name != "Columns") return Dump(value);
  if (value.is_array() && std::ranges::all_of(value, &Json::is_string))
    return Join(value.get<std::vector<std::string>>(), ", ");
  problems.emplace_back("Columns must be a list of names");
  return std::nullopt;
}

Reply SetOptimizer(Call& call) {
  const OptimizerType type = RequiredType(call);
  const Subject subject(call);
  OptimizerChange change{call.http.method == "POST" ? OptimizerChange::kCreate
                                                    : OptimizerChange::kUpdate};
  const Json& body = call.Body();
  for (const Json fields = body.value("Configuration", Json());
       const auto& [name, value] : fields.items())
    change.fields[name] = FieldText(name, value, change.problems);
  if (body.contains("Enabled"))
    change.fields["Enabled"] = FieldText("Enabled", body["Enabled"], change.problems);
  ChangeOptimizer(call.catalog, subject.scope, subject.table.get(), type, change);
  return OptimizerJson(call, subject, type);
}

Reply DeleteOptimizer(Call& call) {
  const OptimizerType type = RequiredType(call);
  const Subject subject(call);
  ChangeOptimizer(
      call.catalog, subject.scope, subject.table.get(), type,
      {call.Query("inherit") == "true" ? OptimizerChange::kInherit : OptimizerChange::kTurnOff});
  return {};
}

Json RunJson(const OptimizerRun& run) {
  return {{"Id", run.id},
          {"Type", run.type},
          {"Status", run.status},
          {"Trigger", run.trigger},
          {"Reason", run.reason},
          {"StartTime", TimeText(run.started_ms)},
          {"EndTime", TimeOrNull(run.finished_ms)},
          {"FilesIn", run.files_in},
          {"BytesIn", run.bytes_in},
          {"FilesOut", run.files_out},
          {"BytesOut", run.bytes_out},
          {"SnapshotsExpired", run.snapshots_expired},
          {"Error", OrNull(run.error)}};
}

Reply ListRuns(Call& call) {
  const std::string status = Lower(call.Query("status").value_or(""));
  if (!std::ranges::contains(std::array{"", "running", "succeeded", "failed", "cancelled"}, status))
    throw Invalid("there is no status \"{}\"", status)
        .Hint("a run is running, succeeded, failed or cancelled");
  const RecordPage page = call.Page();
  auto runs = call.catalog.optimizers().Runs(*Subject(call).table,
                                             call.Query("type") ? NameOf(RequiredType(call)) : "",
                                             status, {page.before, page.limit + 1});
  Json reply = {{"Runs", Json::array()}, {"NextBefore", nullptr}};
  if (std::ssize(runs) > page.limit) {
    runs.pop_back();
    reply["NextBefore"] = runs.back().id;
  }
  for (const OptimizerRun& run : runs) reply["Runs"].push_back(RunJson(run));
  return reply;
}

Reply RunNow(Call& call) {
  const OptimizerType type = RequiredType(call);
  return RunJson(
      InJob(call, PrivilegeFor(type), [&](Job& job) { return RunOptimizer(job, type, "manual"); }));
}

Reply SetPaused(Call& call) {
  const Subject subject(call);
  const OptimizerStore store = call.catalog.optimizers();
  store.SetPaused(subject.scope, call.http.path.ends_with("/pause"));
  const auto pause = store.FindPause(subject.scope);
  return Json{{"Paused", pause.has_value()},
              {"PausedOn", pause ? Json(pause->on.ToString()) : Json()}};
}

constexpr const char* kOptimizerBody = R"({"Enabled": "boolean?", "Configuration": "object?"})";
constexpr const char* kTypeQuery = R"({"type": "string"})";

void AddScopeRoutes(Routes& routes, const std::string& base, const Rule& reads,
                    const Rule& manages) {
  constexpr const char* kOne =
      R"({"Type": "string", "Enabled": "boolean", "Source": "string", "Paused": "boolean",
      "Configuration": "object", "Sources": "object", "Warnings": ["string"]})";
  const std::string path = base + "/optimizers";
  routes.insert(routes.end(),
                {{"GET",
                  path,
                  "Get one optimizer's effective settings, or without a type all as Optimizers",
                  reads,
                  200,
                  GetOptimizers,
                  {.query = kTypeQuery}},
                 {"POST",
                  path,
                  "Create an optimizer",
                  manages,
                  201,
                  SetOptimizer,
                  {kOptimizerBody, kOne, kTypeQuery}},
                 {"PUT",
                  path,
                  "Change the given fields of an optimizer; null resets one",
                  manages,
                  200,
                  SetOptimizer,
                  {kOptimizerBody, kOne, kTypeQuery}},
                 {"DELETE",
                  path,
                  "Turn an optimizer off, or with inherit forget its settings",
                  manages,
                  204,
                  DeleteOptimizer,
                  {.query = R"({"type": "string", "inherit": "boolean"})"}}});
}

}  // namespace

Routes OptimizerRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  const Rule manages = Rule::OnTable(Privilege::kManage);
  static const std::string run =
      R"({"Id": "integer", "Type": "string", "Status": "string", "Trigger": "string", "Reason": "string",
      "StartTime": "string", "EndTime": "string?", "FilesIn": "integer", "BytesIn": "integer", "FilesOut": "integer",
      "BytesOut": "integer", "SnapshotsExpired": "integer", "Error": "string?"})";
  static const std::string runs = R"({"NextBefore": "integer?", "Runs": [)" + run + "]}";
  Routes routes = {
      {"GET",
       dataset + "/optimizers/runs",
       "List runs, newest first",
       reads,
       200,
       ListRuns,
       {.reply = runs.c_str(),
        .query =
            R"({"type": "string", "status": "string", "before": "integer", "limit": "integer"})"}},
      {"POST",
       dataset + "/optimizers/runs",
       "Run an optimizer now, and wait for it",
       Rule::OnTable(Privilege::kModify).And("MANAGE for any type but compaction"),
       200,
       RunNow,
       {.reply = run.c_str(), .query = kTypeQuery}},
  };
  AddScopeRoutes(routes, dataset, reads, manages);
  AddScopeRoutes(routes, "/api/v1/namespaces/{namespace}", Rule::SeesNamespace(),
                 Rule::OnNamespace(Privilege::kManage));
  AddScopeRoutes(routes, "/api/v1", Rule::SignedIn(), Rule::Administrator());
  for (const auto& [base, rule] :
       {std::pair(dataset, manages), {"/api/v1", Rule::Administrator()}}) {
    const Shapes shapes{.reply = R"({"Paused": "boolean", "PausedOn": "string?"})"};
    routes.emplace_back("POST", base + "/maintenance/pause",
                        "Stop all rewriting, deletion and moves", rule, 200, SetPaused, shapes);
    routes.emplace_back("POST", base + "/maintenance/resume", "Let them go on", rule, 200,
                        SetPaused, shapes);
  }
  return routes;
}

}  // namespace tarn::server
