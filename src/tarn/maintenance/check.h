// Verifies that every retained snapshot of a table is whole.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "tarn/engine/engine.h"
#include "tarn/table/table.h"

namespace tarn {

struct CheckReport {
  int64_t snapshots = 0;
  int64_t files = 0;
  std::vector<std::string> faults;
};

// Reads metadata and file sizes. With `deep`, also reads every file against its checksums, its
// statistics and its partition.
CheckReport CheckTable(Engine& engine, const Table& table, bool deep, const std::stop_token& stop);

}  // namespace tarn
