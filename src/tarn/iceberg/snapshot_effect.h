// What a snapshot that another engine wrote really does, whatever its summary says.
#pragma once

#include <string>
#include <vector>

#include "tarn/iceberg/manifest_reader.h"

namespace tarn::iceberg {

struct SnapshotEffect {
  std::vector<std::string> new_files;  // The paths of those that its parent does not have.
  bool only_adds_rows = true;
};

// Reads the manifests in which it differs from its parent.
SnapshotEffect EffectOf(const Snapshot& snapshot, const TableMetadata& table,
                        ManifestReader& reader);

}  // namespace tarn::iceberg
