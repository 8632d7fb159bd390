// Which optimizer of a table should run now, or when to ask again. It reads metadata only.
#pragma once

#include "tarn/maintenance/optimizers.h"

namespace tarn {

struct DueWork {
  std::optional<OptimizerType> type;
  double benefit = 0;                // About how many files it would spare the table.
  int64_t ask_again_ms = INT64_MAX;  // Unless a commit, a read or a new setting comes first.
};

// What the scheduler remembers of a table between two questions. It may be lost.
struct TableMemory {
  int64_t first_seen_ms = 0;
  int64_t settings_changed_ms = 0;  // Earlier failures do not hold a run back.
  int64_t tiers_due_ms = 0;
};

DueWork FindDueWork(const Job& job, TableMemory& memory);

// How long to wait after so many failures in a row.
int64_t BackoffMs(int64_t failures);

}  // namespace tarn
