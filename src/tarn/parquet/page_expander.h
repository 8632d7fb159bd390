// Decompresses stored pages. For one thread.
#pragma once

#include <arrow/util/compression.h>

#include "tarn/parquet/page_codec.h"

namespace tarn {

// What it gives is good until its next call.
class PageExpander {
 public:
  explicit PageExpander(arrow::Compression::type codec);

  std::string_view Data(const StoredPage& page);
  // `page` is the first of `chunk`.
  std::string_view Dictionary(const StoredPage& page, const Chunk& chunk,
                              const parquet::ColumnDescriptor& column);

 private:
  std::string_view Expand(const arrow::Buffer& bytes, size_t size);

  arrow::Compression::type codec_;
  std::unique_ptr<arrow::util::Codec> decompressor_;  // Null for uncompressed pages.
  std::string expanded_;
};

}  // namespace tarn
