// Writes the manifests and the manifest list of one new snapshot.
#pragma once

#include <span>

#include "tarn/iceberg/manifest.h"
#include "tarn/iceberg/metadata.h"
#include "tarn/storage/object_store.h"

namespace tarn::iceberg {

class ManifestWriter {
 public:
  // Keeps the references. `snapshot` has its id, parent and sequence number.
  ManifestWriter(ObjectStore& store, std::string folder, const TableMetadata& table,
                 const Snapshot& snapshot);

  // Appends manifests of the target size to `manifests`. The entries are of one spec, and are all
  // data files or all delete files.
  void Write(std::span<const ManifestEntry> entries, std::vector<ManifestFile>& manifests);

  // Returns its location.
  std::string WriteList(std::span<const ManifestFile> manifests);

 private:
  ObjectStore& store_;
  std::string folder_;
  const TableMetadata& table_;
  const Snapshot& snapshot_;
  std::string uuid_ = NewUuid();
  int count_ = 0;
};

int64_t TargetManifestSize(const TableMetadata& table);

// Whether it is worth merging with others.
inline bool IsSmall(const ManifestFile& manifest, const TableMetadata& table) {
  return manifest.length < TargetManifestSize(table) / 2;
}

}  // namespace tarn::iceberg
