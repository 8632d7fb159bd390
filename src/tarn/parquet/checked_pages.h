// The pages of a column chunk as they are stored, each checked against its checksum.
#pragma once

#include <memory>

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "tarn/parquet/row_group.h"

namespace tarn {

class CheckedPages {
 public:
  // Both arguments have to outlive this.
  CheckedPages(const Chunk& chunk, const parquet::ColumnDescriptor& column);

  // Null after the last page. The bytes are still compressed, and point into the chunk.
  std::shared_ptr<parquet::Page> Next();
  // Where in the chunk the last page ended.
  int64_t position() const;

 private:
  const Chunk& chunk_;
  const parquet::ColumnDescriptor& column_;
  std::shared_ptr<arrow::io::BufferReader> input_;
  std::unique_ptr<parquet::PageReader> reader_;
  bool is_all_checked_ = false;
};

}  // namespace tarn
