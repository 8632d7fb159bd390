// Encodes rows as row groups, with Arrow's Parquet writer.
#pragma once

#include <span>
#include <vector>

#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/row_group.h"

namespace tarn {

// All of `batches` as one row group, or as several if that would be too large for the layout.
// Throws if a required field is null.
std::vector<RowGroup> EncodeRows(const FileLayout& layout, std::span<const Batch> batches,
                                 int threads = 1);

// The same as one row group, whatever its size.
RowGroup EncodeRowGroup(const FileLayout& layout, std::span<const Batch> batches, int threads = 1);

}  // namespace tarn
