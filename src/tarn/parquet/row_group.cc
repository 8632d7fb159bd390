#include "tarn/parquet/row_group.h"

#include <arrow/buffer.h>

namespace tarn {

int64_t RowGroup::bytes() const {
  int64_t total = 0;
  for (const Chunk& chunk : chunks) total += chunk.bytes->size();
  return total;
}

}  // namespace tarn
