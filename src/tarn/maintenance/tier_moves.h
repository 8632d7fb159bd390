// Moves the data files of a table with managed tiering to the tiers that they are due in.
#pragma once

#include "tarn/maintenance/job.h"
#include "tarn/maintenance/tier_view.h"

namespace tarn {

struct TierMove {
  FilePtr file;
  FileTier state;
  std::string place;  // For ObjectStore::Move.
};

// Whether Tarn moves the table's files, or may have to bring some back.
bool HasTierMoves(const Catalog& catalog, const Table& table);

// Reads no data file. Files that are to come back go first.
std::vector<TierMove> PlanTierMoves(const Job& job);

// Counts what it has moved in `run`, and sweeps the tier folders.
void MoveTiers(Job& job, OptimizerRun& run);

}  // namespace tarn
