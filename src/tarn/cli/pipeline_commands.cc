#include "tarn/cli/pipeline_commands.h"

#include <set>

#include "tarn/base/text.h"
#include "tarn/cli/output.h"
#include "tarn/cli/replies.h"
#include "tarn/service/documents.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn::cli {

namespace {

int CreatePipelines(const Environment& env, const PipelineArguments& arguments) {
  std::vector<Declaration> documents = ReadDeclarations(arguments.file);
  const auto is_cluster = [](const Declaration& document) {
    return document.kind == "KafkaCluster";
  };
  const auto for_each = [&](const std::function<void(const Declaration&)>& work) {
    for (const Declaration& document : documents) {
      try {
        work(document);
      } catch (const Error& error) {
        throw document.Blame(error);
      }
    }
  };
  // All are checked before any is stored.
  std::set<std::pair<std::string, std::string>> seen;
  for_each([&](const Declaration& document) {
    if (!is_cluster(document) && document.kind != "Pipeline")
      throw Invalid("the \"kind\" must be KafkaCluster or Pipeline, not {}", document.kind);
    if (!seen.emplace(document.kind, document.name).second)
      throw Invalid("the \"name\" {} is declared twice", document.name);
    if (is_cluster(document)) ParseCluster({document.name, document.spec});
    if (!is_cluster(document)) ParsePipeline({.name = document.name, .spec = document.spec});
  });
  std::ranges::stable_partition(documents, is_cluster);
  Json outcomes = Json::array();
  for_each([&](const Declaration& document) {
    Json body = Json::parse(document.spec);
    body["Name"] = document.name;
    for (const char* list : {"Keys", "PartitionBy"}) {
      if (body.contains(list) && body[list].is_string()) body[list] = Json::array({body[list]});
    }
    const std::string path = is_cluster(document) ? "/kafka-clusters" : "/pipelines";
    Json& reply = outcomes.emplace_back(
        CallApi(env, arguments.replaces ? "PUT" : "POST",
                arguments.replaces ? path + "/" + document.name : path, body, IfMissing::kCreate));
    reply["Kind"] = document.kind;
    if (!env.json)
      fmt::println("{} {} {}", document.kind, document.name, reply["Outcome"].get<std::string>());
  });
  PrintedAsJson(env, outcomes);
  return kDone;
}

// Of pipelines, or of the topics of one.
void PrintFigures(const Json& items, const char* name,
                  const std::function<std::string(const Json&)>& table_of) {
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& item : items) {
    const Json& freshness = item["FreshnessSeconds"];
    rows.push_back({item[name].get<std::string>(), table_of(item), item["State"].get<std::string>(),
                    item["Lag"].is_null() ? "unknown" : FormatCount(item["Lag"]),
                    freshness.is_null() ? ""
                    : freshness == 0    ? "up to date"
                                        : FormatDuration(Scaled(freshness, 1000)),
                    fmt::format("{:.1f}", item["RecordsPerSecond"].get<double>())});
  }
  PrintTable(
      {{Lower(name)}, {"table"}, {"state"}, {"lag", true}, {"behind by"}, {"records/s", true}},
      rows);
}

void PrintTrouble(const Json& pipeline, bool is_detailed) {
  for (const Json& topic : pipeline["Topics"]) {
    if (topic["LastError"].is_null() ||
        (!is_detailed && (topic["State"] == "running" || pipeline["Paused"] == true)))
      continue;
    fmt::println("{}: last error at {}: {}", pipeline["Name"].get<std::string>(),
                 topic["LastErrorTime"].get<std::string>(), topic["LastError"].get<std::string>());
  }
  if (is_detailed && !pipeline["KafkaError"].is_null())
    fmt::println(stderr, "warning: {}", pipeline["KafkaError"].get<std::string>());
}

int ShowPipelines(const Environment& env, const std::string& name) {
  const Json reply = name.empty() ? CallApi(env, "GET", "/pipelines")["Pipelines"]
                                  : CallApi(env, "GET", "/pipelines/" + PercentEncode(name));
  if (PrintedAsJson(env, reply)) return kDone;
  if (name.empty()) {
    PrintFigures(reply, "Name", [](const Json& pipeline) { return pipeline["Spec"]["Table"]; });
    for (const Json& pipeline : reply) PrintTrouble(pipeline, false);
  } else {
    fmt::println("{} is {}, in the consumer group {}", name, reply["State"].get<std::string>(),
                 reply["ConsumerGroup"].get<std::string>());
    PrintFigures(reply["Topics"], "Topic", [](const Json& topic) { return topic["Table"]; });
    PrintTrouble(reply, true);
  }
  return kDone;
}

void PrintVerification(const Json& report) {
  for (const Json& fault : report["Faults"])
    fmt::println("{}: {} partition {}, offsets {} to {}", fault["Kind"].get<std::string>(),
                 fault["Topic"].get<std::string>(), fault["Partition"].dump(),
                 fault["FirstOffset"].dump(), fault["LastOffset"].dump());
  fmt::println("Checked {}: {} missing, {} duplicated, {} changed, {} among the dead letters",
               Counted(report["Checked"], "record"), FormatCount(report["Gaps"]),
               FormatCount(report["Duplicates"]), FormatCount(report["Changed"]),
               FormatCount(report["DeadLetters"]));
  if (report["OnlyInTable"] > 0)
    fmt::println("Kafka no longer has the records of {}", Counted(report["OnlyInTable"], "row"));
}

}  // namespace

int RunPipeline(const Environment& env, const PipelineArguments& arguments) {
  const std::string& verb = arguments.verb;
  if (verb == "create") return CreatePipelines(env, arguments);
  if (verb == "list" || verb == "status") return ShowPipelines(env, arguments.name);
  const std::string path =
      (arguments.is_cluster ? "/kafka-clusters/" : "/pipelines/") + PercentEncode(arguments.name);
  if (verb == "delete") {
    CallApi(env, "DELETE", path);
    if (!PrintedAsJson(env, {{"Deleted", arguments.name}}))
      fmt::println("Deleted {}{}", arguments.name,
                   arguments.is_cluster ? "" : "; its tables keep their rows and offsets");
    return kDone;
  }
  const Json reply = CallApi(env, "POST", path + "/" + verb, arguments.body);
  const bool has_faults =
      verb == "verify" ? !reply["Faults"].empty() : verb == "replay" && reply["Remaining"] > 0;
  if (PrintedAsJson(env, reply)) return has_faults ? kFoundFault : kDone;
  if (verb == "verify") {
    PrintVerification(reply);
  } else if (verb == "replay") {
    fmt::println("Replayed {}", Counted(reply["Replayed"], "record"));
    if (has_faults)
      fmt::println("{} still cannot be decoded, the last because {}",
                   FormatCount(reply["Remaining"]), reply["LastReason"].get<std::string>());
  } else if (verb == "republish") {
    fmt::println("Wrote {} to {}", Counted(reply["Records"], "record"),
                 arguments.body["ToTopic"].get<std::string>());
  } else {
    fmt::println("{} is {}d", arguments.name, verb);
  }
  return has_faults ? kFoundFault : kDone;
}

}  // namespace tarn::cli
