// Rows in memory, as Arrow record batches whose types are those that data files store.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tarn/table/schema.h"

namespace arrow {
class Array;
class ArrayBuilder;
class DataType;
class RecordBatch;
class Schema;
}  // namespace arrow

namespace tarn {

using Batch = std::shared_ptr<arrow::RecordBatch>;

// A batch has a column, and a struct a child, for each field but those of the unknown type.
inline bool IsStored(const Field& field) { return field.type.id != TypeId::kUnknown; }

std::shared_ptr<arrow::DataType> ArrowType(const Type& type);
std::shared_ptr<arrow::Schema> ArrowSchema(std::span<const Field> fields);
// With the names, ids and integer widths that files have.
std::shared_ptr<arrow::Schema> StoredArrowSchema(std::span<const Field> fields);

// Builds a batch value by value.
class BatchBuilder {
 public:
  explicit BatchBuilder(std::vector<Field> fields);
  ~BatchBuilder();

  // `row` has a value for each field.
  void Add(const Values& row);
  int64_t rows() const { return rows_; }
  // Also starts the next batch.
  Batch Finish();

 private:
  std::vector<Field> fields_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  int64_t rows_ = 0;
};

// One value of a primitive array.
Value ValueAt(const arrow::Array& array, const Type& type, int64_t row);

// The values of a scalar field, which are null wherever a struct around it is.
std::shared_ptr<arrow::Array> ScalarColumn(const Batch& batch,
                                           std::span<const Field* const> ancestry);

int64_t CountRows(const Batch& batch);
int64_t CountBytes(const Batch& batch);

}  // namespace tarn
