// Decides what to compact.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tarn/table/data_file.h"
#include "tarn/table/properties.h"

namespace tarn {

struct CompactionPolicy {
  int64_t target_size = 0;
  int64_t min_small_files = 2;  // In one partition.
  int64_t min_deletes = 1;      // Delete files on one data file.

  static CompactionPolicy Of(const Properties& properties);
};

// Files of one partition that are rewritten together, into files of the target size.
struct CompactionGroup {
  std::vector<FileTask> tasks;
  int64_t bytes = 0;
  std::string reason;
};

// Reads no storage and changes nothing, so dry runs call it freely. A group leaves at most one
// small file and no deletes, so its outputs never qualify again under the same policy.
std::vector<CompactionGroup> PlanCompaction(std::span<const FileTask> tasks,
                                            const CompactionPolicy& policy);

}  // namespace tarn
