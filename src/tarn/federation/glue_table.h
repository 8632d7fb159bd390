// An Iceberg table as Glue describes it.
#pragma once

#include "tarn/federation/exchange.h"
#include "tarn/iceberg/metadata.h"

namespace tarn::federation {

// Empty unless it is an Iceberg table.
std::string MetadataFileOf(const Json& table);

// How much of the schema Glue is told. Engines read it from the metadata file, and Glue refuses a
// request that is too large.
enum class ColumnDetail { kFull, kNamesAndTypes, kNone };

// The `TableInput` that points at `next`, and keeps all else of `old`, which is null for a new
// table.
Json TableInput(const std::string& name, const Json& old, const iceberg::StoredMetadata& next,
                ColumnDetail detail);

}  // namespace tarn::federation
