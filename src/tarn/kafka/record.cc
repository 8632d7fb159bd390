#include "tarn/kafka/record.h"

#include <algorithm>

#include "tarn/base/units.h"

namespace tarn::kafka {

void AppendHeader(std::string& headers, std::string_view name, Bytes value) {
  for (const Bytes part : {Bytes(name), value}) {
    headers += LittleBytes(part ? static_cast<int32_t>(part->size()) : -1);
    headers += part.value_or("");
  }
}

void RecordBuffer::Count(int64_t bytes) {
  bytes_ += bytes;
  if (total_ != nullptr) *total_ += bytes;
}

std::string_view RecordBuffer::Keep(std::string_view bytes) {
  if (bytes.empty()) return "";
  if (chunks_.empty() || chunks_.back().capacity() - chunks_.back().size() < bytes.size()) {
    // Most of a thousand topics hold little, so chunks start small.
    chunks_.emplace_back().reserve(std::max(std::ssize(bytes), std::min(bytes_ / 4, kMiB)));
  }
  std::vector<char>& chunk = chunks_.back();
  return {std::to_address(chunk.insert(chunk.end(), bytes.begin(), bytes.end())), bytes.size()};
}

void RecordBuffer::Add(const Record& record) {
  Record& copy = records_.emplace_back(record);
  if (record.key) copy.key = Keep(*record.key);
  if (record.value) copy.value = Keep(*record.value);
  copy.headers = Keep(record.headers);
  // Twice the size of a record stands for what its delivery notes about it.
  Count(static_cast<int64_t>(2 * sizeof(Record) + record.key.value_or("").size() +
                             record.value.value_or("").size() + record.headers.size()));
}

}  // namespace tarn::kafka
