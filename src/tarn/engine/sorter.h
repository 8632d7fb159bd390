// Sorts batches by their last column, which holds unique byte strings, in bounded memory.
//
// Rows stay in columns throughout. They are sorted in runs, which are cut into blocks and spilled
// once memory is used up. The blocks' last keys then divide all rows into slices that are merged
// independently, so that merging and encoding use every thread.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "tarn/base/resources.h"
#include "tarn/engine/spill_file.h"
#include "tarn/parquet/batch.h"

namespace tarn {

class Sorter {
 public:
  // `expected_bytes` is a guess at the size of all batches.
  Sorter(const Resources& resources, int64_t expected_bytes);

  // Thread-safe.
  void Add(Batch batch);

  // Calls `work` on several threads with slices of about `slice_rows` rows, and runs the steps that
  // it returns one at a time, in the order of the keys.
  void Drain(int64_t slice_rows, const std::function<std::function<void()>(const Batch&)>& work,
             const std::stop_token& stop);

 private:
  struct Block {
    std::string last_key;
    int64_t rows = 0;
    int64_t bytes = 0;
    Batch kept;  // Null if it was spilled.
    SpillFile::Extent extent;
  };
  using Run = std::vector<Block>;

  void AddRun(std::vector<Batch> batches);
  std::vector<std::string> SliceEnds(int64_t slice_rows) const;
  // The rows whose keys are above `after`, up to `last`.
  Batch Merge(const std::string& after, const std::string& last) const;

  int threads_;
  int64_t thread_bytes_;  // What one thread may sort or merge at once.
  int64_t run_bytes_;
  int64_t block_bytes_;

  std::mutex mutex_;
  int64_t room_;  // For runs that stay in memory.
  std::vector<Batch> pending_;
  int64_t pending_bytes_ = 0;
  std::vector<Run> runs_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<SpillFile> spill_;
};

}  // namespace tarn
