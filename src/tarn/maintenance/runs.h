// Runs maintenance in the table's turn, and keeps its history.
#pragma once

#include "tarn/maintenance/expire.h"
#include "tarn/maintenance/optimize.h"
#include "tarn/maintenance/optimizers.h"

namespace tarn {

// Runs an optimizer as it is set, and returns its record, whether it succeeded or not.
OptimizerRun RunOptimizer(Job& job, OptimizerType type, std::string trigger);

// The privilege that a job of this type needs.
Privilege PrivilegeFor(OptimizerType type);

// These two throw on failure, and leave a record only of what they changed.
OptimizeReport Optimize(Job& job, const OptimizeRequest& request);

struct VacuumRequest {
  std::optional<int64_t> retain_ms;  // In place of both the snapshots' age and the orphans' window.
  bool dry_run = false;
  bool force = false;  // Allows a window that endangers running writers.
};

struct VacuumReport {
  std::vector<std::pair<std::string, int64_t>> Counts() const;

  ExpiryReport expiry;
  OrphanPlan orphans;
  std::string warning;
};

// Goes by the settings of the table's retention and orphan optimizers, be they on or off.
VacuumReport Vacuum(Job& job, const VacuumRequest& request);

}  // namespace tarn
