// Lets a compaction commit although rows of its inputs were deleted while it ran, by deleting the
// same rows from its outputs.
#pragma once

#include "tarn/maintenance/sort_rewrite.h"

namespace tarn {

struct LateDeletes {
  std::vector<FilePtr> remaining_inputs;  // The others have left the table, and their rows go too.
  std::vector<RowDeletion> deletions;     // Of the outputs.
};

// `now` has the table's files as they are now. Throws kConflict if starting again is the better
// way, or the only one.
LateDeletes FindLateDeletes(const RewriteRequest& request, std::span<const SortedGroup> sorted,
                            const SpillFile& trail, const ScanPlan& now);

}  // namespace tarn
