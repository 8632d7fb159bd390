#pragma once

// The changes of one batch by key, of which the last wins.

#include <unordered_map>

#include "tarn/pipeline/row_builder.h"

namespace tarn::pipeline {

class Upsert {
 public:
  explicit Upsert(std::vector<Field> keys) : keys_(std::move(keys)) {}

  // `row` counts the rows of all batches.
  void Add(Effect effect, int64_t row);
  // Ascending.
  std::vector<int64_t> WinningRows() const;
  // Makes `change` remove the rows that `table` has with these keys, and refuse a commit that adds
  // one meanwhile.
  void Supersede(const Site& site, const Table& table, ObjectStore& files, Change& change) const;

 private:
  struct Entry {
    Values key;
    int64_t row = -1;  // Negative for a delete.
  };

  Predicate Filter() const;
  // Visits the live rows whose key is among the entries.
  void ForEachMatch(
      const Site& site, const Table& table, std::span<const FileTask> tasks,
      const std::function<void(const FileTask&, int64_t position, const Entry&)>& visit) const;
  void RecordChanges(const Site& site, const Table& table, std::span<const RowDeletion> old_rows,
                     ObjectStore& files, Change& change) const;
  FilePtr WriteEqualityDeletes(const Table& table, ObjectStore& files) const;

  std::vector<Field> keys_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace tarn::pipeline
