// How a table's data files are laid out: their columns, codec and statistics. Immutable.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tarn/base/units.h"
#include "tarn/parquet/batch.h"
#include "tarn/table/properties.h"

namespace parquet {
class SchemaDescriptor;
class WriterProperties;
}  // namespace parquet

namespace tarn {

// Row groups are filled to about this many rows, unless they reach their size in bytes first.
inline constexpr int64_t kRowGroupRows = 131'072;

// One column chunk of each row group.
struct Leaf {
  FieldId field = 0;
  Type type;
  std::string name;          // Dotted, as table properties name it.
  bool repeated = false;     // Inside a list or map, where statistics do not describe rows.
  bool counted = true;       // Whether manifests get its counts.
  size_t bound_length = 16;  // To which they get its bounds; 0 for none.
  bool bloom_filter = false;
};

class FileLayout {
 public:
  FileLayout(std::vector<Field> fields, const Properties& properties);

  const std::vector<Field>& fields() const { return fields_; }
  const std::vector<Leaf>& leaves() const { return leaves_; }
  const std::shared_ptr<arrow::Schema>& arrow_schema() const { return arrow_schema_; }
  const parquet::SchemaDescriptor& parquet_schema() const { return *parquet_schema_; }
  // The same columns with the names and ids that files give them.
  const parquet::SchemaDescriptor& stored_schema() const { return *stored_schema_; }
  const std::shared_ptr<parquet::WriterProperties>& writer_properties() const { return writer_; }
  bool delta_encodings() const { return delta_encodings_; }
  // As stored, and small enough for files to end near their target size.
  int64_t row_group_bytes() const { return row_group_bytes_; }

  // Whether a file of `size` bytes should end before a row group of `next` bytes.
  bool IsFull(int64_t size, int64_t next) const;

 private:
  void AddLeaves(const Field& field, const std::string& prefix, bool repeated,
                 const Properties& properties);

  std::vector<Field> fields_;
  std::vector<Leaf> leaves_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::shared_ptr<parquet::SchemaDescriptor> parquet_schema_;
  std::shared_ptr<parquet::SchemaDescriptor> stored_schema_;
  std::shared_ptr<parquet::WriterProperties> writer_;
  bool delta_encodings_;
  int64_t target_file_size_;
  int64_t row_group_bytes_;
};

}  // namespace tarn
