// Executes bin-packing: moves the rows of each group into new files, the cheapest valid way.
#pragma once

#include "tarn/maintenance/rewrite.h"

namespace tarn {

struct PackedFiles {
  std::vector<FilePtr> files;
  BytesMoved moved;
};

PackedFiles BinPack(const RewriteRequest& request);

}  // namespace tarn
