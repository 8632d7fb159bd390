// Whether what was staged on one version still holds on a later one.
#pragma once

#include "tarn/delta/log.h"

namespace tarn::delta {

// What the staged steps rely on, besides the definition.
struct Reliance {
  bool on_all_metadata = false;
  std::vector<Predicate> read_filters;
  std::vector<FileActionPtr> removed;  // Files of the version that was read.
};

// Throws kConflict, with the reason.
void CheckNoConflict(const Reliance& reliance, const Snapshot& read, const Snapshot& current,
                     const Log& log, const TableName& name);

}  // namespace tarn::delta
