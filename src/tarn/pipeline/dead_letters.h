#pragma once

// The table of a topic's records that could not be decoded.

#include <set>

#include "tarn/base/text.h"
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
  // With the file and the position of each.
  void ForEach(
      const Predicate& filter,
      const std::function<void(const kafka::Record&, const FileTask&, int64_t)>& visit) const;
  // The letters that were committed although their batch was not, or was rolled back.
  std::set<Place> From(const Offsets& offsets) const;
  // `to` is where their batch ends. Throws kConflict if another writer got there first.
  void Add(std::span<const Rejected> letters, const Offsets& to, const std::string& main_table_id);

 private:
  // Letters belong to a table, whichever pipeline fills it.
  std::string Target() const { return Lower(site_.table_name().ToString()); }
  std::string Source() const { return site_.source() + "/" + Target(); }
  TablePtr Create(const Table& main) const;

  const Site& site_;
  std::string topic_id_;
  TablePtr table_;
  std::optional<Bookmark> bookmark_;  // With no advance but those of this writer.
};

}  // namespace tarn::pipeline
