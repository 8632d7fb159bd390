// DuckDB's vectors as the batches that the writer takes.
#pragma once

#include <duckdb.hpp>

#include "tarn/parquet/batch.h"

namespace tarn {

class BatchConverter {
 public:
  explicit BatchConverter(std::vector<Field> fields)
      : fields_(std::move(fields)), schema_(ArrowSchema(fields_)) {}

  // Copies the first columns of `chunk`, one of DuckType(field.type) for each field. Throws on a
  // value that the field's type cannot hold.
  Batch Convert(duckdb::DataChunk& chunk) const;

 private:
  std::vector<Field> fields_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace tarn
