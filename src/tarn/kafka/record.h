#pragma once

// Kafka records, and a place to keep them.

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tarn/base/bytes.h"

namespace tarn::kafka {

using Bytes = std::optional<std::string_view>;

// It owns none of its bytes.
struct Record {
  int32_t partition = 0;
  int64_t offset = 0;
  int64_t timestamp_ms = -1;  // Negative if it has none.
  Bytes key;
  Bytes value;
  std::string_view headers;  // As AppendHeader packs them.
};

void AppendHeader(std::string& headers, std::string_view name, Bytes value);

template <typename Visit>
void ForEachHeader(std::string_view headers, const Visit& visit) {
  const auto take = [&]() -> Bytes {
    const auto size = LoadLittle<int32_t>(&headers[0]);
    headers.remove_prefix(sizeof(size));
    if (size < 0) return std::nullopt;
    const std::string_view bytes = headers.substr(0, size);
    headers.remove_prefix(size);
    return bytes;
  };
  while (!headers.empty()) {
    const std::string_view name = *take();
    visit(name, take());
  }
}

// Copies of records, in the order of their arrival.
class RecordBuffer {
 public:
  // Its memory counts towards `total`, which outlives it.
  explicit RecordBuffer(std::atomic<int64_t>* total = nullptr) : total_(total) {}
  RecordBuffer(const RecordBuffer&) = delete;
  RecordBuffer& operator=(const RecordBuffer&) = delete;
  ~RecordBuffer() { Count(-bytes_); }

  void Add(const Record& record);
  std::vector<Record>& records() { return records_; }
  int64_t bytes() const { return bytes_; }

 private:
  std::string_view Keep(std::string_view bytes);
  void Count(int64_t bytes);

  std::atomic<int64_t>* total_;
  int64_t bytes_ = 0;
  std::deque<std::vector<char>> chunks_;
  std::vector<Record> records_;
};

}  // namespace tarn::kafka
