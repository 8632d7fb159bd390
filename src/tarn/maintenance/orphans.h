// Deletes the files in a table's folder that its metadata does not lead to.
#pragma once

#include "tarn/maintenance/job.h"

namespace tarn {

struct OrphanPolicy {
  int64_t window_ms = 0;  // A younger file may belong to a commit that is still to come.
  int64_t marked_ms = 0;  // How long an orphan is only marked, and stays where it is.
};

struct OrphanPlan {
  std::vector<ObjectInfo> deleted;
  std::map<std::string, int64_t> marks;  // Of the orphans that stay for now.
};

// A file of unknown age stays, and one that is no longer unreferenced loses its mark.
OrphanPlan PlanOrphans(std::span<const ObjectInfo> unreferenced,
                       const std::map<std::string, int64_t>& marks, const OrphanPolicy& policy,
                       int64_t now_ms);

// Sweeps the tier folders too.
OrphanPlan DeleteOrphans(Job& job, const OrphanPolicy& policy, bool dry_run);

}  // namespace tarn
