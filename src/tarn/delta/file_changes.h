// Turns changes and restores into file actions.
#pragma once

#include "tarn/delta/snapshot.h"
#include "tarn/table/change.h"

namespace tarn::delta {

// Throws kConflict if a file that the change removes, or deletes rows from, is not in `snapshot`.
Actions ActionsOf(const Change& change, const Snapshot& snapshot, const std::string& location,
                  int64_t now_ms);

// What gives `snapshot` the rows of `earlier`, and its definition too if they do not fit.
Actions Restoring(const Snapshot& snapshot, const Snapshot& earlier, int64_t now_ms);

}  // namespace tarn::delta
