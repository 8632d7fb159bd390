#pragma once

// Takes the batches of one topic into its table, exactly once. For one thread at a time.

#include "tarn/pipeline/dead_letters.h"

namespace tarn::pipeline {

class TopicWriter {
 public:
  using Describe = std::function<kafka::TopicInfo()>;

  // Opens the table. `known_table_id` is that of the last time, or empty.
  TopicWriter(Site site, Describe describe, const std::string& known_table_id);

  // Where to read from. A partition that is not among them starts at its beginning.
  const Bookmark& bookmark() const { return bookmark_; }
  const std::string& table_id() const { return table_id_; }

  // `records` follow on the bookmark, and are all that lie before `ends`. After a failure, go on
  // with a new writer. It throws kConflict if this one was stale, and Halt once it has committed
  // the records that it could.
  void Write(std::vector<kafka::Record>& records, const Offsets& ends);
  // Throws the Halt that the next Write would.
  void Check() const;

 private:
  // Returns how many it has taken.
  size_t WritePart(const TablePtr& table, std::span<const kafka::Record> records, Offsets ends);

  Site site_;
  Describe describe_;
  std::string table_id_;
  Bookmark bookmark_;
  std::optional<DeadLetters> dead_letters_;
  std::set<Place> already_dead_;
};

}  // namespace tarn::pipeline
