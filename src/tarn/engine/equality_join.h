// Applies equality deletes whose keys do not fit in memory.
#pragma once

#include <span>
#include <stop_token>

#include "tarn/engine/task_reader.h"

namespace tarn {

// If the tasks' keys are too many, fills in the request's `deleted_rows`, by a hash join that
// spills both sides. Call it before any of the tasks is read.
void JoinLargeEqualityDeletes(const ReadRequest& request, std::span<const FileTask> tasks,
                              const std::stop_token& stop = {});

}  // namespace tarn
