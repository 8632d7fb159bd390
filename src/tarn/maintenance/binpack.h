// Executes bin-packing: moves the rows of each group into new files, the cheapest valid way.
#pragma once

#include "tarn/maintenance/rewrite.h"

namespace tarn {

RewrittenFiles BinPack(const RewriteRequest& request);

}  // namespace tarn
