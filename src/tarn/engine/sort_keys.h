// Byte strings whose order is the one that rows should have in files.
#pragma once

#include <mutex>
#include <vector>

#include "tarn/engine/curve.h"
#include "tarn/parquet/batch.h"
#include "tarn/table/layout.h"

namespace tarn {

// Where a row was read: the number of its file among the inputs, and its position there.
struct RowOrigin {
  static RowOrigin Unpack(uint64_t bits) {
    return {bits >> 40, static_cast<int64_t>(bits << 24 >> 24)};
  }
  uint64_t Pack() const { return file << 40 | position; }

  size_t file = 0;
  int64_t position = 0;
};

// A key is the row's partition, then its sort keys or its place on a curve, and last its origin,
// which makes it unique and the sort stable.
class SortKeys {
 public:
  // Keeps the reference to `schema`. `partitioning` may be empty.
  SortKeys(const Schema& schema, std::span<const PartitionField> partitioning,
           std::span<const SortField> keys, bool is_curve);

  // A curve needs a sample of these columns, and then EndSample(). Sample() is thread-safe.
  std::vector<Field> SampledColumns() const;
  void Sample(const Batch& batch, int64_t every_rows);
  void EndSample();

  // Replaces the batch's last column, which holds positions in the file, by the keys. Thread-safe.
  Batch Attach(const Batch& batch, size_t file) const;

  // Takes the keys off a batch again, and gives the origins, packed.
  static Batch Detach(const Batch& batch, std::vector<uint64_t>* origins);

 private:
  struct Part {
    SortField field;
    std::vector<const Field*> ancestry;
    TypeId result = TypeId::kUnknown;
    std::vector<std::string> sample;
  };

  static void AppendPart(const Part& part, const arrow::Array& values, int64_t row,
                         std::string& key);

  std::vector<Part> parts_;
  size_t first_on_curve_;
  std::vector<Quantiles> quantiles_;
  std::mutex mutex_;
  int64_t sampled_rows_ = 0;
};

}  // namespace tarn
