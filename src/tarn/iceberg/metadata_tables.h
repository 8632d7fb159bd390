// Iceberg's metadata tables, such as `files` and `snapshots`, with its column names.
#pragma once

#include "tarn/iceberg/manifest_reader.h"
#include "tarn/table/table.h"

namespace tarn::iceberg {

// `snapshot` is null for a table without one. Nothing if there is no metadata table of that name.
std::optional<Listing> MetadataTable(std::string_view what, const TableMetadata& table,
                                     const std::string& metadata_file, const Snapshot* snapshot,
                                     ManifestReader& reader);

}  // namespace tarn::iceberg
