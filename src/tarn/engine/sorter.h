// Sorts batches by their last column, which holds unique byte strings, in bounded memory.
//
// Rows stay in columns throughout. They are sorted in runs, which are cut into blocks and spilled
// once memory is used up. The blocks' last keys then divide all rows into slices that are merged
// independently, so that merging and encoding use every thread.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "tarn/base/resources.h"
#include "tarn/engine/spill_file.h"
#include "tarn/parquet/batch.h"

namespace tarn {

class Sorter {
 public:
  // Gets a slice of the sorted rows, on any thread. The steps that it returns run one at a time, in
  // the order of the keys.
  using Work = std::function<std::function<void()>(const Batch&)>;

  // `expected_bytes` is a guess at the size of all batches.
  Sorter(const Resources& resources, int64_t expected_bytes);

  // Thread-safe.
  void Add(Batch batch);

  // In slices of about `slice_rows` rows, as far as memory allows.
  void Drain(int64_t slice_rows, const Work& work, const std::stop_token& stop);

 private:
  struct Block {
    std::string last_key;
    int64_t rows = 0;
    SpillFile::Extent extent;  // Of a run that is kept, only its size.
  };
  struct Run {
    std::vector<Block> blocks;
    Batch kept;  // Null if it was spilled.
  };

  void AddRun(std::vector<Batch> batches);
  std::vector<Block> CutIntoBlocks(const Batch& sorted, bool spills);
  void ShortenMerge(const std::stop_token& stop);
  void MergeRuns(std::span<const Run> runs, int64_t slice_rows, const Work& work,
                 const std::stop_token& stop) const;
  // The rows whose keys are above `after`, up to `last`.
  Batch Slice(std::span<const Run> runs, const std::string& after, const std::string& last) const;

  int threads_;
  int64_t thread_bytes_;  // What one thread may sort or merge at once.
  int64_t run_bytes_;

  std::mutex mutex_;
  int64_t room_;  // For runs that stay in memory.
  std::vector<Batch> pending_;
  int64_t pending_bytes_ = 0;
  std::vector<Run> runs_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<SpillFile> spill_;
};

}  // namespace tarn
