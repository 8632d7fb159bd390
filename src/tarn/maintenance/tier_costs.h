// What a table's data files cost in their tiers, in dollars.
#pragma once

#include "tarn/maintenance/job.h"
#include "tarn/maintenance/tier_view.h"

namespace tarn {

struct TierCost {
  // A file that is missing from `tiers` is Frequent.
  void Add(const DataFile& file, const TierView& tiers, const TierPrices& prices, int64_t now_ms);

  int64_t files = 0;
  int64_t bytes = 0;
  int64_t estimated_files = 0;
  double monthly = 0;         // For storage.
  double monitoring = 0;      // Monthly too.
  double savings = 0;         // Of storage, each month, against the Frequent tier.
  double retrieval = 0;       // For reading each file once.
  double early_deletion = 0;  // For deleting each file now.
};

struct TierReport {
  TierPolicy policy;
  std::array<TierCost, 3> tiers;  // Of the main branch's files.
  TierCost history;               // Those that only other snapshots hold.
  TierCost total;
};

TierReport ReportTiers(const Job& job);

}  // namespace tarn
