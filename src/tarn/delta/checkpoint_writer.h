// Writes classic checkpoints, which every table may have.
#pragma once

#include "tarn/delta/snapshot.h"

namespace tarn::delta {

struct Checkpoint {
  std::string bytes;
  int64_t actions = 0;
};

// Leaves out the tombstones that have expired by `now_ms`.
Checkpoint EncodeCheckpoint(const Snapshot& snapshot, int64_t now_ms);

}  // namespace tarn::delta
