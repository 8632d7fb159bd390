// The health and the tiers of tables.
#include "tarn/iceberg/schema_json.h"
#include "tarn/maintenance/health.h"
#include "tarn/maintenance/tier_costs.h"
#include "tarn/server/jobs.h"
#include "tarn/server/route.h"
#include "tarn/storage/location.h"

namespace tarn::server {
namespace {

Json HealthJson(const TableName& table, const Health& health) {
  Json findings = Json::array();
  for (const auto& [check, severity, message, remedy] : health.findings)
    findings.push_back(
        {{"Check", check}, {"Severity", severity}, {"Message", message}, {"Remedy", remedy}});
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
      {"LastWriteTime", health.last_write_ms ? Json(TimeText(*health.last_write_ms)) : Json()},
      {"Findings", findings}};
}

Reply DatasetHealth(Call& call) {
  const Job job = LookingJob(call);
  return HealthJson(job.table()->name(), Diagnose(job));
}

// One table that cannot be read hides no other.
Reply AllHealth(Call& call) {
  std::vector<Pointer> tables = call.catalog.names().Tables();
  std::ranges::sort(tables, {}, &Pointer::name);
  Json all = Json::array();
  for (const Pointer& table : tables) {
    if (!call.caller().Has(Privilege::kSelect, table.name)) continue;
    Health health;
    try {
      health = Diagnose(
          {call.services.warehouse.engine(), call.catalog, table.name, Privilege::kSelect});
    } catch (const Error& error) {
      health.findings = {
          {"unreadable", "warning", error.what(), "tarn check " + table.name.ToString()}};
    }
    all.push_back(HealthJson(table.name, health));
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
      "Findings": [{"Check": "string", "Severity": "string", "Message": "string", "Remedy": "string"}]})";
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
