// Copies chosen rows of several batches into one.
#pragma once

#include <span>
#include <vector>

#include "tarn/parquet/batch.h"

namespace tarn {

struct RowRef {
  uint32_t batch = 0;
  uint32_t row = 0;
};

// Lets go of each column of the batches once it has been copied. Arrow's Take would first join the
// batches, which copies every value twice.
Batch GatherRows(std::vector<Batch> batches, std::span<const RowRef> rows);

}  // namespace tarn
