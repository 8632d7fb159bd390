// The health and the tiers of tables.
#include "tarn/iceberg/schema_json.h"
#include "tarn/maintenance/health.h"
#include "tarn/maintenance/tier_costs.h"
#include "tarn/server/jobs.h"
#include "tarn/server/route.h"
#include "tarn/service/stopped_feeds.h"
#include "tarn/storage/location.h"

namespace tarn::server {
namespace {

// The request that mends a finding.
Json ActionOf(const TableName& table, const Finding& finding) {
  const std::string dataset = "/datasets/" + PercentEncode(table.ToQuoted());
  const auto action = [&](const char* label, const char* effect, const std::string& path,
                          Privilege privilege, const Json& body = Json::object()) -> Json {
    return {{"Label", label},
            {"Effect", effect},
            {"Method", "POST"},
            {"Path", path},
            {"Body", body},
            {"Privilege", ToString(privilege)},
            {"OnWarehouse", !path.starts_with(dataset)},
            {"HasDryRun", path.ends_with("/optimize") || path.ends_with("/vacuum")}};
  };
  switch (finding.cure) {
    case Cure::kOptimize:
      return action("Compact now",
                    "Merges small files, applies deletes and tidies manifests. No row changes.",
                    dataset + "/optimize", Privilege::kModify);
    case Cure::kOptimizeCold:
      return action("Compact cold files",
                    "Rewrites files that are in a cheaper tier, which makes them Frequent again.",
                    dataset + "/optimize", Privilege::kModify, {{"IncludeCold", true}});
    case Cure::kOptimizeAll:
      return action("Rewrite all files",
                    "Rewrites every file, merged and in key order. No row changes.",
                    dataset + "/optimize", Privilege::kModify, {{"Full", true}});
    case Cure::kVacuum:
      return action("Expire snapshots",
                    "Removes the snapshots that have outlived their retention, and deletes the "
                    "files that only they hold. This cannot be undone.",
                    dataset + "/vacuum", Privilege::kManage);
    case Cure::kResumeTable:
      return action("Resume maintenance", "Lets optimizers rewrite and delete this table's files.",
                    dataset + "/maintenance/resume", Privilege::kManage);
    case Cure::kResumeAll:
      return action("Resume all maintenance",
                    "Lets optimizers rewrite and delete files in the whole warehouse.",
                    "/maintenance/resume", Privilege::kManage);
    case Cure::kRunAgain:
      return action("Run again", "Runs the optimizer that failed, with its present settings.",
                    dataset + "/optimizers/runs?type=" + finding.optimizer,
                    finding.optimizer == "compaction" ? Privilege::kModify : Privilege::kManage);
    case Cure::kNone: break;
  }
  return nullptr;
}

Json HealthJson(const TableName& table, const Health& health) {
  Json findings = Json::array();
  for (const Finding& finding : health.findings)
    findings.push_back({{"Check", finding.check},
                        {"Severity", finding.severity},
                        {"Message", finding.message},
                        {"Remedy", finding.remedy},
                        {"Action", ActionOf(table, finding)}});
  return {
      {"Table", table.ToString()},
      {"DataFiles", health.data_files},
      {"Bytes", health.bytes},
      {"Rows", health.rows},
      {"SmallFiles", health.small_files},
      {"SmallFileShare", health.small_file_share},
      {"DeleteFiles", health.delete_files},
      {"DeleteBurden", health.delete_burden},
      {"ClusteringOverlap", health.clustering_overlap ? Json(*health.clustering_overlap) : Json()},
      {"Snapshots", health.snapshots},
      {"Manifests", health.manifests},
      {"Partitions", health.partitions},
      {"PartitionSkew", health.partition_skew},
      {"LastWriteTime", TimeOrNull(health.last_write_ms)},
      {"Findings", findings}};
}

Reply DatasetHealth(Call& call) {
  const Job job = LookingJob(call);
  const TableName& name = job.table()->name();
  // So that the overview agrees with what the caller is about to see.
  call.services.survey.Forget(name);
  return HealthJson(name, StoppedFeeds(call.catalog).AddedTo(Diagnose(job), name));
}

// One table that cannot be read hides no other.
Reply AllHealth(Call& call) {
  std::vector<Pointer> tables = call.catalog.names().AllTables(/*waits_for_listing=*/true);
  std::ranges::sort(tables, {}, &Pointer::name);
  const StoppedFeeds feeds(call.catalog);
  Json all = Json::array();
  for (const Pointer& table : tables) {
    if (!call.caller().Has(Privilege::kSelect, table.name)) continue;
    Health health;
    try {
      health = Diagnose(
          {call.services.warehouse.engine(), call.catalog, table.name, Privilege::kSelect});
    } catch (const Error& error) {
      health.findings = {Unreadable(table.name, error)};
    }
    all.push_back(HealthJson(table.name, feeds.AddedTo(health, table.name)));
  }
  return Json{{"Tables", all}};
}

Json CostJson(const TierCost& cost) {
  return {{"Files", cost.files},
          {"Bytes", cost.bytes},
          {"Estimated", cost.estimated_files > 0},
          {"MonthlyCost", cost.monthly + cost.monitoring},
          {"MonthlySavings", cost.savings - cost.monitoring},
          {"MonitoringCost", cost.monitoring},
          {"RetrievalCost", cost.retrieval},
          {"EarlyDeletionCost", cost.early_deletion}};
}

Reply DatasetTiers(Call& call) {
  const Job job = LookingJob(call);
  const TierReport report = ReportTiers(job);
  Json reply = CostJson(report.total);
  reply.update({{"Table", job.table()->name().ToString()},
                {"Mode", report.policy.mode_name()},
                {"History", CostJson(report.history)}});
  for (const Tier tier : kTiers) {
    reply["Tiers"].push_back(CostJson(report.tiers[std::to_underlying(tier)]));
    reply["Tiers"].back()["Tier"] = NameOf(tier);
  }
  return reply;
}

Reply ImportInventory(Call& call) {
  std::vector<std::pair<std::string, Sighting>> files;
  for (const Json& file : iceberg::Items(call.Body(), "Files")) {
    const std::string name = file["Tier"];
    const auto tier = TierOnS3(name);
    if (!tier) throw Invalid("S3 has no access tier or storage class \"{}\"", name);
    files.emplace_back(
        Canonical(file["Location"].get<std::string>()),
        Sighting{*tier, std::min(file["TimeMs"].get<int64_t>(), call.catalog.clock().NowMs())});
  }
  return Json{{"Matched", call.catalog.files().NoteSightings(files)}};
}

}  // namespace

Routes HealthRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  static const std::string health =
      R"({"Table": "string", "DataFiles": "integer", "Bytes": "integer", "Rows": "integer",
      "SmallFiles": "integer", "SmallFileShare": "number", "DeleteFiles": "integer", "DeleteBurden": "number",
      "ClusteringOverlap": "number?", "Snapshots": "integer", "Manifests": "integer", "Partitions": "integer",
      "PartitionSkew": "number", "LastWriteTime": "string?",
      "Findings": [{"Check": "string", "Severity": "string", "Message": "string", "Remedy": "string",
      "Action": {"?": true, "Label": "string", "Effect": "string", "Method": "string", "Path": "string", "Body": "object",
      "Privilege": "string", "OnWarehouse": "boolean", "HasDryRun": "boolean"}}]})";
  static const std::string all = R"({"Tables": [)" + health + "]}";
  static const std::string tiers = fmt::format(
      R"({{"Table": "string", "Mode": "string", "Tiers": [{{"Tier": "string", {0}}}], "History": {{{0}}}, {0}}})",
      R"("Files": "integer", "Bytes": "integer", "Estimated": "boolean", "MonthlyCost": "number",
         "MonthlySavings": "number", "MonitoringCost": "number", "RetrievalCost": "number",
         "EarlyDeletionCost": "number")");
  return {
      {"GET",
       dataset + "/health",
       "Get a table's findings, with their remedies",
       reads,
       200,
       DatasetHealth,
       {.reply = health.c_str()}},
      {"GET",
       "/api/v1/health",
       "Get the findings of all tables",
       Rule::SignedIn().And("it shows the tables that the caller may read"),
       200,
       AllHealth,
       {.reply = all.c_str()}},
      {"GET",
       dataset + "/tiers",
       "Get a table's files, bytes and cost by tier",
       reads,
       200,
       DatasetTiers,
       {.reply = tiers.c_str()}},
      {"POST",
       "/api/v1/tiers/inventory",
       "Import entries of an S3 Inventory report",
       Rule::Administrator(),
       200,
       ImportInventory,
       {R"({"Files": [{"Location": "string", "Tier": "string", "TimeMs": "integer"}]})",
        R"({"Matched": "integer"})"}},
  };
}

}  // namespace tarn::server
