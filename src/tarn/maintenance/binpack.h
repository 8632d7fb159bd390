// Executes bin-packing: moves the rows of each group into new files, the cheapest valid way.
#pragma once

#include <span>
#include <stop_token>

#include "tarn/engine/engine.h"
#include "tarn/maintenance/compaction_plan.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/table.h"

namespace tarn {

// Input bytes by the way that they went.
struct BytesMoved {
  int64_t row_group_splice = 0;
  int64_t page_splice = 0;
  int64_t rewrite = 0;
};

struct PackedFiles {
  std::vector<FilePtr> files;
  BytesMoved moved;
};

// Writes to `files`, on all threads, and commits nothing.
PackedFiles BinPack(Engine& engine, const Table& table, std::span<const CompactionGroup> groups,
                    ObjectStore& files, const std::stop_token& stop);

}  // namespace tarn
