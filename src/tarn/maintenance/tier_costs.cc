#include "tarn/maintenance/tier_costs.h"

#include <unordered_set>

namespace tarn {

void TierCost::Add(const DataFile& file, const TierView& tiers, const TierPrices& prices,
                   int64_t now_ms) {
  const auto found = tiers.find(file.path);
  const FileTier state = found != tiers.end() ? found->second : FileTier();
  const double gb = static_cast<double>(file.size) / kGiB;
  const double price = prices.monthly_per_gb[std::to_underlying(state.tier)];
  ++files;
  bytes += file.size;
  estimated_files += state.is_estimate;
  monthly += gb * price;
  savings += gb * (prices.monthly_per_gb[0] - price);
  if (state.is_monitored) monitoring += prices.monitoring_per_thousand / 1000;
  if (!state.charged_since_ms) return;
  const auto placed = std::to_underlying(state.placed);
  const double days = static_cast<double>(now_ms - *state.charged_since_ms) / kDayMs;
  retrieval += gb * prices.retrieval_per_gb[placed];
  early_deletion +=
      gb * prices.monthly_per_gb[placed] * std::max(0.0, prices.least_days[placed] - days) / 30;
}

TierReport ReportTiers(const Job& job) {
  const TablePtr table = job.table();
  TierReport report{TierPolicy::Of(table->properties())};
  const std::vector<FilePtr> files = DataFilesOf(*table, IdsOf(table->versions()));
  const TierView tiers = report.policy.mode == TierPolicy::kOff
                             ? TierView()
                             : SurveyTiers(job.catalog(), *table, files);
  std::unordered_set<std::string> current;
  for (const ScanPlan plan = table->Plan(table->Head(), {}); const FileTask& task : plan.tasks)
    current.insert(task.file->path);
  const int64_t now_ms = job.NowMs();
  for (const FilePtr& file : files) {
    const Tier tier = tiers.contains(file->path) ? tiers.at(file->path).tier : Tier::kFrequent;
    (current.contains(file->path) ? report.tiers[std::to_underlying(tier)] : report.history)
        .Add(*file, tiers, job.prices(), now_ms);
    report.total.Add(*file, tiers, job.prices(), now_ms);
  }
  return report;
}

}  // namespace tarn
