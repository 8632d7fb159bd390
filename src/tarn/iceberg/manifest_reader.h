// Reads the manifests of one table by field id, and keeps recent ones. Thread-safe.
#pragma once

#include <mutex>
#include <unordered_map>

#include "tarn/iceberg/manifest.h"
#include "tarn/iceberg/metadata.h"
#include "tarn/storage/object_store.h"

namespace tarn::iceberg {

using Entries = std::shared_ptr<const std::vector<ManifestEntry>>;

class ManifestReader {
 public:
  explicit ManifestReader(StorePtr store) : store_(std::move(store)) {}

  std::vector<ManifestFile> List(const Snapshot& snapshot) const;
  Entries Read(const ManifestFile& manifest, const TableMetadata& table);

 private:
  StorePtr store_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entries> cache_;
  size_t cached_bytes_ = 0;
};

}  // namespace tarn::iceberg
