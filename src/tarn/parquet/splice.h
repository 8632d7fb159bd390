// Joins small row groups into one without decoding their values.
#pragma once

#include <optional>
#include <span>

#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/row_group.h"

namespace tarn {

// Pages that use no dictionary are copied as bytes. Dictionary columns get one merged dictionary,
// and their indices are remapped and packed into large pages. Bloom filters are left out. Nothing
// if the inputs use pages or encodings that cannot be joined.
std::optional<RowGroup> JoinRowGroups(const FileLayout& layout, std::span<const RowGroup> inputs);

}  // namespace tarn
