// Executes a compaction's plan, here or on the cluster, and commits it in parts.
#pragma once

#include <unordered_set>

#include "tarn/maintenance/optimize.h"

namespace tarn {

// What one commit takes, and so the most work that a conflict can waste.
inline constexpr int64_t kFilesOfAPart = 20;  // Of the target size.
inline constexpr size_t kGroupsOfAPart = 500;

// Goes on to the other parts after one has failed by conflicts. `written` has the outputs of the
// passes so far.
void ExecutePlan(Job& job, const OptimizeRequest& request, const CompactionOutlook& outlook,
                 OptimizeReport& report, std::unordered_set<std::string>& written);

// Throws unless there is a cluster, and it can take the job's table.
void RequireCluster(const Job& job);

}  // namespace tarn
