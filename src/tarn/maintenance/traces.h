// Finds the files of a table that hold certain rows, or describe them. Not thread-safe.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "tarn/engine/row_search.h"
#include "tarn/maintenance/job.h"

namespace tarn {

class Traces {
 public:
  // Throws if the condition is wrong. Unless it `reads_data`, each file that might match is a
  // trace.
  Traces(Job& job, std::string condition, bool reads_data);

  // Examines the files that the job's table has gained since the last call. Deleted rows count.
  void Update();

  bool Holds(const DataFile& file) const { return found_.contains(file.path); }
  // Null unless it is a trace.
  const RowSet* RowsOf(const DataFile& file) const;
  // Canonical.
  std::vector<std::string> Locations() const;

  const RowSearch& search() const { return searches_[0].search; }

  // For a Parquet file that no metadata describes. True if it cannot be read.
  bool MightBeIn(const ObjectInfo& object) const;

 private:
  // A name can pass to a new column, so each era of the table needs its own search.
  struct Era {
    std::shared_ptr<const Schema> schema;
    RowSearch search;
  };

  const RowSearch& SearchFor(const std::shared_ptr<const Schema>& schema);
  void Examine(const RowSearch& search, std::span<const SnapshotId> snapshots);
  void AddKeysOfTraces(SnapshotId snapshot);

  Job& job_;
  std::string condition_;
  bool reads_data_;
  std::deque<Era> searches_;
  std::set<SnapshotId> seen_snapshots_;
  std::map<std::string, std::set<const RowSearch*>> seen_files_;
  std::unordered_map<std::string, RowSet> found_;
  bool has_quoting_deletes_ = false;
};

}  // namespace tarn
