// All tables at a glance: filtered, ranked and paged.
#include <set>

#include "tarn/server/route.h"
#include "tarn/table/tier.h"

namespace tarn::server {
namespace {

using Summaries = std::vector<std::shared_ptr<const TableSummary>>;

Json TierBytesJson(const std::array<int64_t, 3>& bytes) {
  Json tiers = Json::array();
  for (const Tier tier : kTiers)
    tiers.push_back({{"Tier", NameOf(tier)}, {"Bytes", bytes[std::to_underlying(tier)]}});
  return tiers;
}

Json OverviewRow(const TableSummary& table) {
  const Health& health = table.health;
  return {{"Name", table.name.ToQuoted()},
          {"Namespace", table.name.space},
          {"Format", OrNull(table.format)},
          {"Owner", OrNull(table.owner)},
          {"Sensitivity", OrNull(table.sensitivity)},
          {"Warnings", table.Findings("warning")},
          {"Notes", table.Findings("info")},
          {"TopFinding", health.findings.empty() ? Json() : Json(health.findings[0].message)},
          {"DataFiles", health.data_files},
          {"SmallFiles", health.small_files},
          {"SmallFileShare", health.small_file_share},
          {"Rows", health.rows},
          {"Bytes", health.bytes},
          {"LastWriteTime", TimeOrNull(health.last_write_ms)},
          {"MonthlyCost", table.monthly_cost},
          {"Tiers", TierBytesJson(table.tier_bytes)}};
}

Json TotalsOf(const Summaries& tables) {
  TableSummary sum;
  int64_t need_attention = 0;
  for (const auto& table : tables) {
    need_attention += int{!table->health.findings.empty()};
    sum.health.data_files += table->health.data_files;
    sum.health.small_files += table->health.small_files;
    sum.health.bytes += table->health.bytes;
    sum.monthly_cost += table->monthly_cost;
    std::ranges::transform(sum.tier_bytes, table->tier_bytes, sum.tier_bytes.begin(), std::plus());
  }
  return {{"Tables", tables.size()},
          {"NeedAttention", need_attention},
          {"DataFiles", sum.health.data_files},
          {"SmallFiles", sum.health.small_files},
          {"Bytes", sum.health.bytes},
          {"MonthlyCost", sum.monthly_cost},
          {"Tiers", TierBytesJson(sum.tier_bytes)}};
}

// What there is to filter by.
Json FacetsOf(const Summaries& tables) {
  std::map<std::string, Summaries> spaces;
  std::set<std::string> owners;
  std::set<std::string> sensitivities;
  for (const auto& table : tables) {
    spaces[table->name.space].push_back(table);
    if (!table->owner.empty()) owners.insert(table->owner);
    if (!table->sensitivity.empty()) sensitivities.insert(table->sensitivity);
  }
  Json list = Json::array();
  for (const auto& [space, its] : spaces) {
    const Json totals = TotalsOf(its);
    list.push_back({{"Name", space},
                    {"Tables", its.size()},
                    {"NeedAttention", totals["NeedAttention"]},
                    {"Bytes", totals["Bytes"]}});
  }
  return {{"Namespaces", list}, {"Owners", owners}, {"Sensitivities", sensitivities}};
}

void FilterTables(const Call& call, Summaries& tables) {
  const Securable scope = Securable::Namespace(call.Query("namespace").value_or(""));
  const std::string search = Lower(call.Query("search").value_or(""));
  const std::string owner = call.Query("owner").value_or("");
  const std::string sensitivity = call.Query("sensitivity").value_or("");
  std::erase_if(tables, [&](const auto& table) {
    return !scope.Covers(table->name) ||
           (!owner.empty() && !EqualsIgnoreCase(owner, table->owner)) ||
           (!sensitivity.empty() && !EqualsIgnoreCase(sensitivity, table->sensitivity)) ||
           !Lower(
                fmt::format("{}\n{}\n{}", table->name.ToString(), table->owner, table->sensitivity))
                .contains(search);
  });
}

// They arrive by name, which so breaks ties.
void RankTables(const Call& call, Summaries& tables) {
  const auto most_first = [&](const auto& key) {
    std::ranges::stable_sort(tables, std::greater(), [&](const auto& one) { return key(*one); });
  };
  const std::string order =
      call.Choice("sort", {"attention", "name", "bytes", "cost", "small-files", "freshness"});
  if (order == "attention") {
    most_first([](const TableSummary& table) {
      return std::tuple(table.Findings("warning"), table.health.findings.size(),
                        table.health.small_files);
    });
  }
  if (order == "bytes") most_first([](const TableSummary& table) { return table.health.bytes; });
  if (order == "cost") most_first([](const TableSummary& table) { return table.monthly_cost; });
  if (order == "small-files") {
    most_first([](const TableSummary& table) {
      return std::pair(table.health.small_file_share, table.health.small_files);
    });
  }
  if (order == "freshness") {
    most_first(
        [](const TableSummary& table) { return -table.health.last_write_ms.value_or(INT64_MAX); });
  }
}

Reply GetOverview(Call& call) {
  auto [tables, pending] = call.services.survey.For(call.caller());
  Json reply = FacetsOf(tables);
  FilterTables(call, tables);
  RankTables(call, tables);
  reply.update(
      {{"Total", tables.size()},
       {"Pending", pending},
       {"Totals", TotalsOf(tables)},
       {"Tables", PageOf(call, tables, [](const auto& one) { return OverviewRow(*one); })}});
  return reply;
}

}  // namespace

Routes OverviewRoutes() {
  return {
      {"GET",
       "/api/v1/overview",
       "List tables with their health and cost, by what needs attention",
       Rule::SignedIn().And("it shows the tables that the caller may read"),
       200,
       GetOverview,
       {.reply = R"({"Total": "integer", "Pending": "integer",
           "Totals": {"Tables": "integer", "NeedAttention": "integer", "DataFiles": "integer", "SmallFiles": "integer",
             "Bytes": "integer", "MonthlyCost": "number", "Tiers": [{"Tier": "string", "Bytes": "integer"}]},
           "Namespaces": [{"Name": "string", "Tables": "integer", "NeedAttention": "integer", "Bytes": "integer"}],
           "Owners": ["string"], "Sensitivities": ["string"],
           "Tables": [{"Name": "string", "Namespace": "string", "Format": "string?", "Owner": "string?",
             "Sensitivity": "string?", "Warnings": "integer", "Notes": "integer", "TopFinding": "string?",
             "DataFiles": "integer", "SmallFiles": "integer", "SmallFileShare": "number", "Rows": "integer",
             "Bytes": "integer", "LastWriteTime": "string?", "MonthlyCost": "number",
             "Tiers": [{"Tier": "string", "Bytes": "integer"}]}]})",
        .query =
            R"({"namespace": "string", "search": "string", "owner": "string", "sensitivity": "string",
           "sort": "string", "offset": "integer", "limit": "integer"})"}}};
}

}  // namespace tarn::server
