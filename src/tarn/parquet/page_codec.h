// The pages of a column chunk, taken apart and put together without Arrow's value encoders.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/row_group.h"

namespace arrow::io {
class BufferOutputStream;
}

namespace tarn {

// A page as it is stored. It points into its chunk.
struct StoredPage {
  std::shared_ptr<arrow::Buffer> bytes;
  parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
  int32_t values = 0;
  int64_t uncompressed_size = 0;  // Not known for a dictionary page.
  int64_t rows = 0;
  ValueSummary summary;

  bool uses_dictionary() const {
    return encoding == parquet::Encoding::RLE_DICTIONARY ||
           encoding == parquet::Encoding::PLAIN_DICTIONARY;
  }
};

struct StoredPages {
  std::vector<StoredPage> data;
  std::optional<StoredPage> dictionary;
};

// Verifies the checksums. Nothing if the chunk has pages that cannot be joined: version 2 pages,
// levels in an old encoding, or repeated values whose pages may not start at a row.
std::optional<StoredPages> SplitPages(const Chunk& chunk, int64_t rows,
                                      const parquet::ColumnDescriptor& column);

// Writes the pages of one chunk, the dictionary first.
class ChunkBuilder {
 public:
  ChunkBuilder(const FileLayout& layout, int column);

  void AddDictionary(std::string_view plain, int32_t entries);
  // A page whose `bytes` are compressed already.
  void AddStored(const StoredPage& page);
  // A page described by `page`, with `body` still to be compressed.
  void AddUncompressed(StoredPage page, std::string_view body);

  // Without its summary.
  Chunk Finish();

 private:
  std::shared_ptr<arrow::io::BufferOutputStream> out_;
  std::unique_ptr<parquet::ColumnChunkMetaDataBuilder> unused_metadata_;
  std::unique_ptr<parquet::PageWriter> writer_;
  std::shared_ptr<arrow::ResizableBuffer> compressed_;
  Chunk chunk_;
  int64_t rows_ = 0;
};

}  // namespace tarn
