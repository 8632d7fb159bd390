// Executes the compactions that decode every row: those that sort, and those that move rows to the
// current partition spec.
#pragma once

#include "tarn/engine/spill_file.h"
#include "tarn/maintenance/rewrite.h"

namespace tarn {

struct SortedGroup {
  std::vector<FilePtr> files;
  // Where each of their rows came from, in order, as packed RowOrigins.
  std::vector<SpillFile::Extent> origins;
};

// One for each group. Origins are written only if there is a `trail`.
std::vector<SortedGroup> SortGroups(const RewriteRequest& request, SpillFile* trail);

}  // namespace tarn
