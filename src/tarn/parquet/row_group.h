// A row group in memory, encoded and compressed, that can be put at any place in any file of the
// same layout. Encoding, copying and joining all produce these, and FileWriter stores them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tarn/table/schema.h"

namespace arrow {
class Buffer;
}

namespace tarn {

// Bounds are in Parquet's plain encoding. Missing bounds are unknown, unless all values are null.
struct ValueSummary {
  std::optional<std::pair<std::string, std::string>> bounds;
  std::optional<int64_t> nulls;
  bool all_null = false;
};

struct PageEntry {
  int64_t offset = 0;  // In its chunk.
  int32_t size = 0;    // With its header.
  int64_t first_row = 0;
  ValueSummary summary;
};

struct Chunk {
  std::shared_ptr<arrow::Buffer> bytes;
  int64_t data_offset = 0;  // After the dictionary page, if there is one.
  int64_t values = 0;
  int64_t uncompressed_size = 0;
  // Pages by Parquet's number for their encoding.
  std::map<int, int32_t> dictionary_encodings;
  std::map<int, int32_t> data_encodings;
  ValueSummary summary;
  std::optional<int64_t> nans;
  std::vector<PageEntry> pages;  // Empty if they are not known.
  std::string bloom_filter;
};

struct RowGroup {
  int64_t rows = 0;
  std::vector<Chunk> chunks;

  int64_t bytes() const;
};

}  // namespace tarn
