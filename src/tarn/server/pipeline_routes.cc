// Kafka clusters and pipelines.

#include "tarn/server/pipeline_json.h"
#include "tarn/server/route.h"

namespace tarn::server {

namespace {

Pipelines PipelinesOf(const Call& call) {
  return {call.catalog, call.services.warehouse.engine(), {}};
}

// For work that reads rows: in a turn of the SQL service, until it ends or the caller goes away.
void WithPipelines(const Call& call, const std::function<void(const Pipelines&)>& work) {
  call.services.sql.WithEngine(
      call.catalog, call.http.is_abandoned,
      [&](Engine& engine, const std::stop_token& stop) { work({call.catalog, engine, stop}); });
}

Rule OnPipeline(Privilege privilege) {
  return {ToString(privilege) + " on the pipeline's table, or on the namespace of its tables",
          [=](const Call& call) { PipelinesOf(call).Find(call.Parameter("name"), privilege); }};
}

template <Declared (Pipelines::*kDeclare)(const std::string&, const std::string&, bool) const>
Reply DeclareByRoute(Call& call) {
  const bool replaces = call.HasParameter("name");
  const std::string name = replaces ? call.Parameter("name") : call.Member("Name");
  if (call.Member("Name", name.c_str()) != name)
    throw Invalid("the Name differs from that in the path");
  Json spec = Json::object();
  for (const auto& [key, value] : call.Body().items()) {
    if (key != "Name" && !value.is_null()) spec[key] = value;
  }
  const Declared outcome = (PipelinesOf(call).*kDeclare)(name, Dump(spec), replaces);
  constexpr std::array kOutcomes = {"created", "replaced", "unchanged"};
  return HttpResponse{outcome == Declared::kCreated ? 201 : 200,
                      Dump({{"Name", name}, {"Outcome", kOutcomes[std::to_underlying(outcome)]}})};
}

Reply ListClusters(Call& call) {
  Json clusters = Json::array();
  for (const StoredCluster& cluster : call.catalog.pipelines().Clusters())
    clusters.push_back({{"Name", cluster.name}, {"Spec", Json::parse(cluster.spec)}});
  return Json{{"Clusters", clusters}};
}

Reply DeleteCluster(Call& call) {
  call.catalog.pipelines().DeleteCluster(PipelinesOf(call).Cluster(call.Parameter("name")).name);
  return {};
}

Reply ListPipelines(Call& call) {
  std::vector<PipelineInfo> all = PipelinesOf(call).List();
  PipelinesOf(call).AddStatus(all);
  Json list = Json::array();
  for (const PipelineInfo& pipeline : all)
    list.push_back(PipelineJson(pipeline, call.catalog.clock().NowMs()));
  return Json{{"Pipelines", list}};
}

Reply GetPipeline(Call& call) {
  PipelineInfo pipeline = PipelinesOf(call).Find(call.Parameter("name"), Privilege::kSelect);
  PipelinesOf(call).AddStatus({&pipeline, 1});
  return PipelineJson(pipeline, call.catalog.clock().NowMs());
}

Reply CountDeadLetters(Call& call) {
  const auto spec = PipelinesOf(call).Find(call.Parameter("name"), Privilege::kSelect).spec;
  std::set<TableName> seen;
  Json list = Json::array();
  for (const StreamState& stream : call.catalog.pipelines().Streams(spec->name)) {
    const TableName name = spec->DeadLettersFor(stream.topic);
    if (!spec->Takes(stream.topic) || !seen.insert(name).second) continue;
    const TablePtr letters = call.catalog.Unchecked().FindTable(name);
    if (!letters) continue;
    list.push_back({{"Topic", stream.topic},
                    {"Table", name.ToQuoted()},
                    {"Count", CountLetters(*letters)},
                    {"MayRead", call.caller().Has(Privilege::kSelect, name)}});
  }
  return Json{{"Tables", list}};
}

Reply DeletePipeline(Call& call) {
  call.catalog.pipelines().DeletePipeline(
      PipelinesOf(call).Find(call.Parameter("name"), Privilege::kManage).stored.name);
  return {};
}

Reply PausePipeline(Call& call) {
  const pipeline::SpecPtr spec =
      PipelinesOf(call).Find(call.Parameter("name"), Privilege::kManage).spec;
  call.catalog.pipelines().SetPaused(spec->name, spec->Target(), true);
  return Json{{"Name", spec->name}, {"Paused", true}};
}

Reply ResumePipeline(Call& call) {
  PipelinesOf(call).Resume(call.Parameter("name"), call.Member("Topic"), call.Member("From"));
  return Json{{"Name", call.Parameter("name")}, {"Paused", false}};
}

pipeline::Range RangeOf(Call& call) {
  const auto time = [&](const char* name, int64_t fallback) {
    if (call.Member(name).empty()) return fallback;
    const auto moment = ParseMoment(call.Member(name));
    if (!moment)
      throw Invalid("{} is not a time", call.Member(name))
          .Hint("write it like 2025-03-01T00:00:00Z");
    return moment->seconds * 1000 + moment->nanos / 1'000'000;
  };
  return {call.Number("Partition", 0, INT32_MAX), call.Number("FirstOffset", 0).value_or(0),
          call.Number("LastOffset", 0).value_or(INT64_MAX), time("Since", INT64_MIN),
          time("Until", INT64_MAX)};
}

Reply VerifyPipeline(Call& call) {
  pipeline::VerifyReport report;
  WithPipelines(call, [&](const Pipelines& pipelines) {
    report = pipelines.Verify(call.Parameter("name"), call.Member("Topic"), RangeOf(call),
                              call.Number("Sample", 1));
  });
  Json faults = Json::array();
  for (const auto& [kind, topic, partition, first, last] : report.faults)
    faults.push_back({{"Kind", kind},
                      {"Topic", topic},
                      {"Partition", partition},
                      {"FirstOffset", first},
                      {"LastOffset", last}});
  return Json{{"Checked", report.checked},
              {"DeadLetters", report.dead_letters},
              {"OnlyInTable", report.only_in_table},
              {"Gaps", report.gaps},
              {"Duplicates", report.duplicates},
              {"Changed", report.changed},
              {"Faults", faults}};
}

Reply ReplayPipeline(Call& call) {
  pipeline::ReplayReport report;
  WithPipelines(call, [&](const Pipelines& pipelines) {
    report = pipelines.Replay(call.Parameter("name"), call.Member("Topic"), call.Flag("Force"));
  });
  return Json{{"Replayed", report.replayed},
              {"Remaining", report.remaining},
              {"LastReason", OrNull(report.last_reason)}};
}

Reply RepublishPipeline(Call& call) {
  int64_t count = 0;
  WithPipelines(call, [&](const Pipelines& pipelines) {
    count = pipelines.Republish(call.Parameter("name"), call.Member("Topic"), RangeOf(call),
                                call.Member("ToCluster"), call.Member("ToTopic"),
                                call.Flag("Repartition"));
  });
  return Json{{"Records", count}};
}

}  // namespace

Routes PipelineRoutes() {
  constexpr const char* kCluster =
      R"({"Name": "string?", "Client": "object", "SchemaRegistry": "object?"})";
  constexpr const char* kSpec =
      R"({"Name": "string?", "Cluster": "string", "Topic": "string?", "TopicPattern": "string?",
      "Format": "string", "Table": "string", "Layout": "string?", "Mode": "string?", "Keys": ["string"],
      "WriteMode": "string?", "OnError": "string?", "DeadLetterTable": "string?", "CommitInterval": "string?",
      "TableFormat": "string?", "CommitSize": "string?", "StartFrom": "string?", "Owner": "string?", "PartitionBy": ["string"],
      "Properties": "object?"})";
  constexpr const char* kOutcome = R"({"Name": "string", "Outcome": "string"})";
  constexpr const char* kPaused = R"({"Name": "string", "Paused": "boolean"})";
  static const std::string kRange =
      R"({"Topic": "string?", "Partition": "integer?", "FirstOffset": "integer?",
      "LastOffset": "integer?", "Since": "string?", "Until": "string?", )";
  static const std::string kVerify = kRange + R"("Sample": "integer?"})";
  static const std::string kRepublish =
      kRange + R"("ToTopic": "string", "ToCluster": "string?", "Repartition": "boolean?"})";
  static const std::string kList = R"({"Pipelines": [)" + PipelineShape() + "]}";
  const std::string clusters = "/api/v1/kafka-clusters";
  const std::string one = "/api/v1/pipelines/{name}";
  const Rule administrator = Rule::Administrator();
  const Rule manages = OnPipeline(Privilege::kManage);
  return {
      {"GET",
       clusters,
       "List the Kafka clusters",
       administrator,
       200,
       ListClusters,
       {.reply = R"({"Clusters": [{"Name": "string", "Spec": "object"}]})"}},
      {"POST",
       clusters,
       "Declare a Kafka cluster",
       administrator,
       201,
       DeclareByRoute<&Pipelines::DeclareCluster>,
       {kCluster, kOutcome}},
      {"PUT",
       clusters + "/{name}",
       "Declare or replace a Kafka cluster",
       administrator,
       200,
       DeclareByRoute<&Pipelines::DeclareCluster>,
       {kCluster, kOutcome}},
      {"DELETE", clusters + "/{name}", "Delete a Kafka cluster that no pipeline uses",
       administrator, 204, DeleteCluster},
      {"GET",
       "/api/v1/pipelines",
       "List the pipelines with their status",
       Rule::SignedIn().And("only those whose tables the caller may read"),
       200,
       ListPipelines,
       {.reply = kList.c_str()}},
      {"POST",
       "/api/v1/pipelines",
       "Declare a pipeline",
       administrator,
       201,
       DeclareByRoute<&Pipelines::Declare>,
       {kSpec, kOutcome}},
      {"PUT",
       one,
       "Declare or replace a pipeline",
       administrator,
       200,
       DeclareByRoute<&Pipelines::Declare>,
       {kSpec, kOutcome}},
      {"GET",
       one,
       "Get a pipeline with its status",
       OnPipeline(Privilege::kSelect),
       200,
       GetPipeline,
       {.reply = PipelineShape().c_str()}},
      {"GET",
       one + "/dead-letters",
       "Count a pipeline's dead letters",
       OnPipeline(Privilege::kSelect),
       200,
       CountDeadLetters,
       {.reply =
            R"({"Tables": [{"Topic": "string", "Table": "string", "Count": "integer", "MayRead": "boolean"}]})"}},
      {"DELETE", one, "Delete a pipeline, and keep its tables", administrator, 204, DeletePipeline},
      {"POST", one + "/pause", "Pause a pipeline", manages, 200, PausePipeline, {.reply = kPaused}},
      {"POST",
       one + "/resume",
       "Resume a pipeline, perhaps from another place",
       manages,
       200,
       ResumePipeline,
       {R"({"From": "string?", "Topic": "string?"})", kPaused}},
      {"POST",
       one + "/verify",
       "Compare a pipeline's tables with Kafka",
       manages,
       200,
       VerifyPipeline,
       {kVerify.c_str(),
        R"({"Checked": "integer", "DeadLetters": "integer", "OnlyInTable": "integer", "Gaps": "integer",
        "Duplicates": "integer", "Changed": "integer", "Faults": [{"Kind": "string", "Topic": "string",
        "Partition": "integer", "FirstOffset": "integer", "LastOffset": "integer"}]})"}},
      {"POST",
       one + "/replay",
       "Decode a pipeline's dead letters again",
       manages,
       200,
       ReplayPipeline,
       {R"({"Topic": "string?", "Force": "boolean?"})",
        R"({"Replayed": "integer", "Remaining": "integer", "LastReason": "string?"})"}},
      {"POST",
       one + "/republish",
       "Write a range of a pipeline's table to a topic",
       administrator,
       200,
       RepublishPipeline,
       {kRepublish.c_str(), R"({"Records": "integer"})"}},
  };
}

}  // namespace tarn::server
