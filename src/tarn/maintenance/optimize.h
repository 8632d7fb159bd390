// Compacts a table: plans, executes and commits.
#pragma once

#include <string>
#include <vector>

#include "tarn/maintenance/job.h"
#include "tarn/maintenance/rewrite.h"
#include "tarn/maintenance/tier_costs.h"

namespace tarn {

enum class Executor { kAuto, kLocal, kSpark };

std::string_view NameOf(Executor executor);
Executor ParseExecutor(std::string_view name);

struct OptimizeRequest {
  std::string branch{kMainBranch};
  std::string where;  // SQL that chooses files; empty for all.
  bool dry_run = false;
  // What these leave open comes from the table's compaction optimizer.
  Strategy strategy = Strategy::kAuto;
  std::string columns;
  bool include_cold = false;
  bool full = false;                    // Takes every file, in order or not.
  bool is_automatic = false;            // Goes by the optimizer's thresholds too.
  Executor executor = Executor::kAuto;  // Which goes by the cluster's threshold.
};

struct OptimizeReport {
  struct Group {
    std::string partition;
    int64_t files = 0;
    int64_t bytes = 0;
    std::string reason;
  };

  // The first seven numbers by the names that SQL and JSON give them.
  std::vector<std::pair<std::string, int64_t>> Counts() const;

  std::vector<Group> groups;
  int64_t files_in = 0;
  int64_t files_out = 0;
  int64_t bytes_in = 0;
  int64_t bytes_out = 0;
  BytesMoved moved;
  Strategy strategy = Strategy::kBinpack;
  int64_t commits = 0;
  int64_t conflicts = 0;  // That made it rewrite files again.
  std::string tidying;    // Why the metadata alone is rewritten, if it is.
  TierCost cold_skipped;
  TierCost cold_taken;
  int64_t cluster_tasks = 0;
  std::string cluster_failure;
  std::string warning;
};

// What a compaction of the job's table would do now. It reads metadata only.
struct CompactionOutlook {
  bool has_work() const { return !plan.groups.empty() || !tidying.empty(); }

  CompactionPolicy policy;
  CompactionPlan plan;
  std::string tidying;
  TierCost cold;  // The files that qualify but are cold.
};
// The files that the request's branch and condition choose.
ScanPlan ChosenFiles(const Job& job, const OptimizeRequest& request);
CompactionPolicy PolicyOf(const Job& job, const OptimizeRequest& request);
CompactionOutlook Foresee(const Job& job, const OptimizeRequest& request);

// Commits in parts, and counts each in `report` as it lands. A part that conflicts is done again,
// and then carries over the deletes that land meanwhile.
void Compact(Job& job, const OptimizeRequest& request, OptimizeReport& report);

}  // namespace tarn
