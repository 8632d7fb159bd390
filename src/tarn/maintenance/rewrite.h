// What the two ways of executing a compaction, bin-packing and sorting, have in common.
#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "tarn/engine/engine.h"
#include "tarn/maintenance/compaction_plan.h"

namespace tarn {

// Input bytes by the way that they went.
struct BytesMoved {
  void Add(const BytesMoved& other) {
    row_group_splice += other.row_group_splice;
    page_splice += other.page_splice;
    rewrite += other.rewrite;
  }

  int64_t row_group_splice = 0;
  int64_t page_splice = 0;
  int64_t rewrite = 0;
};

struct RewrittenFiles {
  std::vector<FilePtr> files;
  BytesMoved moved;
};

// It writes to `files`, on all threads, and commits nothing.
struct RewriteRequest {
  // The table's, with the policy's target size.
  Properties properties() const {
    Properties all = table.properties();
    all[std::string(property::kTargetFileSize)] = std::to_string(policy.target_size);
    return all;
  }

  std::vector<FileTask> tasks() const {
    std::vector<FileTask> all;
    for (const CompactionGroup& group : groups)
      all.insert(all.end(), group.tasks.begin(), group.tasks.end());
    return all;
  }

  Engine& engine;
  const Table& table;
  std::span<const CompactionGroup> groups;
  const CompactionPolicy& policy;
  ObjectStore& files;
  std::stop_token stop;
};

}  // namespace tarn
