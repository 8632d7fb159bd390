// health and tiers.
#include "tarn/base/units.h"
#include "tarn/cli/maintenance_commands.h"
#include "tarn/cli/output.h"
#include "tarn/cli/replies.h"
#include "tarn/ingest/inventory.h"

namespace tarn::cli {
namespace {

std::string Percent(const Json& share) {
  return share.is_null() ? "" : fmt::format("{:.0f}%", 100 * share.get<double>());
}

void PrintHealth(const Json& tables) {
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& table : tables) {
    rows.push_back(
        {table["Table"].get<std::string>(), FormatCount(table["DataFiles"]),
         FormatSize(table["Bytes"]), Percent(table["SmallFileShare"]),
         Percent(table["DeleteBurden"]), Percent(table["ClusteringOverlap"]),
         FormatCount(table["Snapshots"]), FormatCount(table["Manifests"]),
         fmt::format("{:.1f}", table["PartitionSkew"].get<double>()),
         table["LastWriteTime"].is_null() ? "" : table["LastWriteTime"].get<std::string>()});
  }
  PrintTable({{"table"},
              {"files", true},
              {"size", true},
              {"small", true},
              {"deleted", true},
              {"overlap", true},
              {"snapshots", true},
              {"manifests", true},
              {"skew", true},
              {"last write"}},
             rows);
  bool has_findings = false;
  for (const Json& table : tables) {
    for (const Json& finding : table["Findings"]) {
      has_findings = true;
      fmt::println("{}: {}: {}\n  remedy: {}", finding["Severity"].get<std::string>(),
                   table["Table"].get<std::string>(), finding["Message"].get<std::string>(),
                   finding["Remedy"].get<std::string>());
    }
  }
  if (!has_findings) fmt::println("Nothing needs attention");
}

std::vector<sql::Cell> CostRow(const std::string& name, const Json& cost) {
  return {name + (cost["Estimated"] == true ? " (estimate)" : ""), FormatCount(cost["Files"]),
          FormatSize(cost["Bytes"]), FormatDollars(cost["MonthlyCost"]),
          FormatDollars(cost["MonthlySavings"])};
}

}  // namespace

int RunHealth(const Environment& env, const std::optional<TableName>& table) {
  const Json reply = CallApi(env, "GET", (table ? DatasetPath(*table) : "") + "/health");
  if (!PrintedAsJson(env, table ? reply : reply["Tables"]))
    PrintHealth(table ? Json::array({reply}) : reply["Tables"]);
  return kDone;
}

int RunTiersShow(const Environment& env, const TableName& table) {
  const Json reply = CallApi(env, "GET", DatasetPath(table) + "/tiers");
  if (PrintedAsJson(env, reply)) return kDone;
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& tier : reply["Tiers"]) rows.push_back(CostRow(tier["Tier"], tier));
  rows.push_back(CostRow("older snapshots", reply["History"]));
  rows.push_back(CostRow("total", reply));
  PrintTable({{"tier"}, {"files", true}, {"size", true}, {"a month", true}, {"saved", true}}, rows);
  fmt::println("The tiering of {} is {}", table.ToString(), reply["Mode"].get<std::string>());
  for (const auto& [key, what] :
       {std::pair("MonitoringCost", "Monitoring, included above, costs {} a month"),
        {"RetrievalCost", "Reading the cold files once costs {}"},
        {"EarlyDeletionCost", "Deleting them now, before their minimum duration, costs {}"}}) {
    if (reply[key] > 0) fmt::println(fmt::runtime(what), FormatDollars(reply[key]));
  }
  if (reply["Estimated"] == true) {
    fmt::println("Estimates go by the reads that Tarn has seen, until {}",
                 reply["Mode"] == "managed"
                     ? "the files have been moved"
                     : "`tarn tiers import` confirms them from an inventory");
  }
  return kDone;
}

int RunTiersImport(const Environment& env, const std::string& report) {
  constexpr size_t kAtOnce = 10'000;
  int64_t objects = 0;
  int64_t matched = 0;
  Json files = Json::array();
  const auto send = [&] {
    matched += CallApi(env, "POST", "/tiers/inventory",
                       {{"Files", std::exchange(files, Json::array())}})["Matched"]
                   .get<int64_t>();
  };
  ReadInventory(
      env.warehouse.engine(), *env.warehouse.store(), report, [&](const InventoryEntry& entry) {
        ++objects;
        files.push_back(
            {{"Location", entry.location}, {"Tier", entry.tier}, {"TimeMs", entry.time_ms}});
        if (files.size() == kAtOnce) send();
      });
  send();
  if (!PrintedAsJson(env, {{"Objects", objects}, {"Matched", matched}}))
    fmt::println("Imported the tiers of {}; the report has {}", Counted(matched, "table file"),
                 Counted(objects, "object"));
  return kDone;
}

}  // namespace tarn::cli
