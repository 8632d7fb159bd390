// The Iceberg view of a Delta table: `metadata/vN.metadata.json` for Delta's version N, and a
// version hint that names the newest.
#pragma once

#include "tarn/delta/delta_table.h"
#include "tarn/iceberg/metadata.h"

namespace tarn::uniform {

inline bool HasIcebergView(const delta::DeltaTable& table) {
  return delta::HasView(table.properties(), "iceberg");
}

// What Iceberg cannot express of the table, or of its change since `before`; empty if nothing.
std::string IcebergObstacle(const delta::DeltaTable& table,
                            const delta::DeltaTable* before = nullptr);

// Each gives nothing if the view has not been written, or is damaged.
std::optional<int64_t> IcebergViewVersion(const delta::DeltaTable& table);
std::optional<iceberg::StoredMetadata> FindIcebergView(const delta::DeltaTable& table);

iceberg::StoredMetadata UpdateIcebergView(const delta::DeltaTable& table);

// Its metadata, and the data files of its current snapshot.
std::vector<std::string> IcebergViewFiles(const delta::DeltaTable& table);

// Deletes the metadata that the view does not lead to, or all of it if the view is not current.
void SweepIcebergView(const delta::DeltaTable& table);

}  // namespace tarn::uniform
