// Compacts a table: plans, executes and commits.
#pragma once

#include <functional>
#include <stop_token>

#include "tarn/maintenance/binpack.h"

namespace tarn {

struct OptimizeRequest {
  std::string branch{kMainBranch};
  std::string where;  // SQL that chooses files; empty for all.
  bool dry_run = false;
};

struct OptimizeReport {
  struct Group {
    std::string partition;
    int64_t files = 0;
    int64_t bytes = 0;
    std::string reason;
  };

  std::vector<Group> groups;
  int64_t files_in = 0;
  int64_t files_out = 0;
  int64_t bytes_in = 0;
  int64_t bytes_out = 0;
  BytesMoved moved;

  // The numbers above by the names that SQL and JSON give them.
  std::vector<std::pair<std::string, int64_t>> Counts() const;
};

// How maintenance reaches the catalog, which is not a layer below it.
struct TableAccess {
  std::function<TablePtr()> load;
  std::function<void(const TablePtr&)> commit;
};

// If another writer deletes rows from the inputs meanwhile, plans again a few times.
OptimizeReport Optimize(Engine& engine, const TableAccess& access, const OptimizeRequest& request,
                        const std::stop_token& stop);

}  // namespace tarn
