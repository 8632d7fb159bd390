// Batches of one schema, set aside in a temporary file that has no name and so cannot be left
// behind. Not thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "tarn/parquet/batch.h"

namespace arrow {
class Schema;
}

namespace tarn {

class BatchSpill {
 public:
  BatchSpill();
  BatchSpill(const BatchSpill&) = delete;
  BatchSpill& operator=(const BatchSpill&) = delete;
  ~BatchSpill();

  void Add(size_t bucket, const Batch& batch);
  // In the order in which they were added.
  void ForEach(size_t bucket, const std::function<void(Batch)>& take);

 private:
  struct Extent {
    int64_t offset = 0;
    int64_t size = 0;
  };

  int descriptor_ = -1;
  int64_t size_ = 0;
  std::shared_ptr<arrow::Schema> schema_;
  std::map<size_t, std::vector<Extent>> buckets_;
};

}  // namespace tarn
