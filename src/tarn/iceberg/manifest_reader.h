// Reads the manifests of one table by field id, and keeps recent ones. Thread-safe.
#pragma once

#include <mutex>
#include <unordered_map>

#include "tarn/iceberg/manifest.h"
#include "tarn/iceberg/metadata.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/predicate.h"

namespace tarn::iceberg {

using Entries = std::shared_ptr<const std::vector<ManifestEntry>>;

// The live files of a manifest that might match a filter, and the number and size of all live ones.
struct Selection {
  std::vector<FilePtr> files;
  int64_t total_files = 0;
  int64_t total_bytes = 0;
};

class ManifestReader {
 public:
  explicit ManifestReader(StorePtr store, int threads = 1)
      : store_(std::move(store)), threads_(threads) {}

  // For work on many manifests.
  int threads() const { return threads_; }

  std::vector<ManifestFile> List(const Snapshot& snapshot) const;
  Entries Read(const ManifestFile& manifest, const TableMetadata& table);
  // Of the other files in a large manifest, it decodes only what the filter tests.
  Selection Select(const ManifestFile& manifest, const TableMetadata& table,
                   const Predicate& filter);

 private:
  StorePtr store_;
  int threads_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entries> cache_;
  size_t cached_bytes_ = 0;
};

}  // namespace tarn::iceberg
