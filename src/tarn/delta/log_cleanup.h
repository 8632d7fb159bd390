// Takes old versions out of a log.
#pragma once

#include "tarn/delta/log.h"

namespace tarn::delta {

// Those of `files` that no version from `first_kept` on needs: all below a whole checkpoint at or
// before it, and the sidecars that only those name.
std::vector<std::string> ObsoleteLogFiles(const Log& log, std::span<const ObjectInfo> files,
                                          int64_t first_kept, int64_t now_ms);

// Checkpoints `snapshot`, and leaves nothing of the versions before it.
void EraseLogBefore(const Log& log, const Snapshot& snapshot, int64_t now_ms);

}  // namespace tarn::delta
