// Has a cluster's workers execute a compaction, one group each. Planning and committing stay here.
#pragma once

#include "tarn/maintenance/job.h"
#include "tarn/maintenance/rewrite.h"

namespace tarn {

// The outputs of each group, verified as far as metadata can tell. Attempts that failed or ran
// twice leave files that nothing names, which go as orphans.
std::vector<RewrittenFiles> RewriteOnCluster(const Job& job, const CompactionPolicy& policy,
                                             std::span<const CompactionGroup> groups);

// The worker's side: from the two lines that it gets to the one that it gives.
std::string RunRewriteTask(Engine& engine, const StorePtr& store, const std::string& shared,
                           const std::string& task, const std::stop_token& stop);

}  // namespace tarn
