#pragma once

// The table of a topic's records that could not be decoded.

#include <set>

#include "tarn/pipeline/delivery.h"

namespace tarn::pipeline {

using Place = std::pair<int32_t, int64_t>;  // A partition, and an offset in it.

// As it stood when this was made.
class DeadLetters {
 public:
  // Keeps the reference.
  DeadLetters(const Site& site, std::string topic_id);

  // Null before the first letter.
  const TablePtr& table() const { return table_; }
  // With the file and the position of each. `visit` returns false to end.
  void ForEach(
      const Predicate& filter,
      const std::function<bool(const kafka::Record&, const FileTask&, int64_t)>& visit) const;
  // The letters that were committed although their batch was not, or was rolled back.
  std::set<Place> From(const Offsets& offsets) const;
  // `to` is where their batch ends. Throws kConflict if another writer got there first.
  void Add(std::span<const Rejected> letters, const Offsets& to, const std::string& main_table_id);

 private:
  std::string Source() const { return site_.source() + "/" + site_.spec->name; }
  TablePtr Create(const Table& main) const;

  const Site& site_;
  std::string topic_id_;
  TablePtr table_;
};

}  // namespace tarn::pipeline
