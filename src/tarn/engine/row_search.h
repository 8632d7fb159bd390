// Finds the rows of given files for which a SQL condition holds.
#pragma once

#include <stop_token>
#include <vector>

#include "tarn/engine/engine.h"
#include "tarn/table/table.h"

namespace tarn {

class RowSearch {
 public:
  // The condition is over `schema`. Throws if it is wrong. Keeps the reference to `engine`.
  RowSearch(Engine& engine, TablePtr table, std::shared_ptr<const Schema> schema,
            std::string condition);

  // What metadata can test of it.
  const Predicate& filter() const { return filter_; }

  // For each task, the positions of its matching rows. Reads every file, whatever its statistics.
  std::vector<RowSet> Find(std::vector<FileTask> tasks, const std::stop_token& stop) const;

 private:
  Engine& engine_;
  TablePtr table_;
  std::shared_ptr<const Schema> schema_;
  std::string condition_;
  Predicate filter_;
};

}  // namespace tarn
