// Rows that SQL can scan: a snapshot of a table, or a fixed list of its files. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "tarn/engine/engine.h"
#include "tarn/table/table.h"

namespace tarn {

class ScanSource;

// A source with the filter that prunes it. It plans when it is first asked.
class Scan {
 public:
  Scan(std::shared_ptr<ScanSource> source, Predicate filter)
      : source_(std::move(source)), filter_(std::move(filter)) {}

  ScanSource& source() const { return *source_; }
  const Predicate& filter() const { return filter_; }
  const ScanPlan& plan() const;
  bool is_planned() const {
    const std::scoped_lock lock(mutex_);
    return plan_.has_value();
  }
  // The scan that also knows that its rows satisfy `more`.
  std::shared_ptr<Scan> Narrowed(const Predicate& more) const;

 private:
  std::shared_ptr<ScanSource> source_;
  Predicate filter_;
  mutable std::mutex mutex_;
  mutable std::optional<ScanPlan> plan_;
};

class ScanSource : public std::enable_shared_from_this<ScanSource> {
 public:
  // With `files`, only those are read, and each has its position as its number.
  ScanSource(Engine& engine, TablePtr table, ReadPoint point, std::optional<ScanPlan> files = {});

  Engine& engine() const { return engine_; }
  const Table& table() const { return *table_; }
  const Schema& schema() const { return *point_.schema; }

  // Equal filters give the same scan, so that DuckDB can tell equal subqueries from different ones.
  std::shared_ptr<Scan> ScanWith(const Predicate& filter);
  ScanPlan Plan(const Predicate& filter) const;

  // What the hidden column `_tarn_task` holds for the rows of a planned task.
  int64_t NumberOf(const FileTask& task) const { return fixed_ ? numbers_.at(task.file.get()) : 0; }

 private:
  Engine& engine_;
  TablePtr table_;
  ReadPoint point_;
  std::optional<ScanPlan> fixed_;
  std::mutex mutex_;

  std::unordered_map<const DataFile*, int64_t> numbers_;
  std::vector<std::weak_ptr<Scan>> scans_;
};

// Gives live scans the numbers by which SQL text and serialised plans refer to them.
class ScanRegistry {
 public:
  int64_t Enter(const std::shared_ptr<Scan>& scan);
  std::shared_ptr<Scan> Find(int64_t number);

 private:
  std::mutex mutex_;
  std::map<int64_t, std::weak_ptr<Scan>> scans_;
};

// SQL for the table function that reads `scan`, for as long as the caller holds it.
std::string ScanCall(const std::shared_ptr<Scan>& scan);

}  // namespace tarn
