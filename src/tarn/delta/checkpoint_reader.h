// Reads the Parquet files of checkpoints, sidecars included.
#pragma once

#include "tarn/delta/actions.h"
#include "tarn/storage/object_store.h"

namespace tarn::delta {

Actions ReadCheckpointFile(ObjectStore& store, const std::string& file);

}  // namespace tarn::delta
