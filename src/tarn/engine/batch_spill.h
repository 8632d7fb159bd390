// Batches set aside in a temporary file.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "tarn/engine/spill_file.h"
#include "tarn/parquet/batch.h"

namespace tarn {

SpillFile::Extent SpillBatch(SpillFile& file, const Batch& batch);
Batch ReadSpilled(const SpillFile& file, SpillFile::Extent extent,
                  const std::shared_ptr<arrow::Schema>& schema);

// Batches of one schema, by bucket. Not thread-safe.
class BatchSpill {
 public:
  void Add(size_t bucket, const Batch& batch);

  // In the order in which they were added.
  void ForEach(size_t bucket, const std::function<void(Batch)>& take);

 private:
  SpillFile file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::map<size_t, std::vector<SpillFile::Extent>> buckets_;
};

}  // namespace tarn
