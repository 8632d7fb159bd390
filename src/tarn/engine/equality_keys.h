// The keys of equality deletes, as bytes that are equal just where the keys are, nulls included.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include <duckdb/common/types/data_chunk.hpp>

#include "tarn/table/table.h"

namespace tarn {

// The fields of an equality delete, each inside the structs that hold it and nothing else.
std::vector<Field> KeyColumns(const Table& table, const DataFile& deletes);

// The first `count` of `columns` are key columns.
void ForEachKey(duckdb::DataChunk& columns, size_t count,
                const std::function<void(size_t row, std::string_view key)>& visit);

// What the tasks of one scan know about their equality deletes.
class EqualityKeys {
 public:
  using Keys = std::unordered_set<std::string>;

  // Reads each file once for the tasks that share it. Thread-safe.
  std::shared_ptr<const Keys> Get(const std::string& path, const std::function<Keys()>& read);

  // Where the keys are too many to hold: the rows that they delete, found before the scan starts.
  std::unordered_map<const DataFile*, RowSet> deleted_rows;

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Keys>> files_;
};

}  // namespace tarn
