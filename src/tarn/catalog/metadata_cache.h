// The current metadata of Iceberg tables. The pointer is read every time, and a file is parsed only
// once, since it never changes. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "tarn/catalog/pointer_store.h"
#include "tarn/iceberg/metadata.h"
#include "tarn/storage/s3_service.h"

namespace tarn {

struct FoundTable {
  Pointer pointer;
  iceberg::StoredMetadata stored;
  std::shared_ptr<S3Service> s3;  // With the keys that an attached catalog lends; else null.

  bool is_moved() const { return !pointer.registration.recorded_location.empty(); }
  // Where its files are now.
  std::string location() const {
    return is_moved() ? FolderOf(stored.file) : stored.metadata->location;
  }
};

class MetadataCache {
 public:
  MetadataCache(PointerStore& pointers, StorePtr store)
      : pointers_(pointers), store_(std::move(store)) {}

  // Nothing if the name is free, a view's or a Delta table's.
  std::optional<FoundTable> Find(const TableName& name);
  void Remember(const TableName& name, const iceberg::StoredMetadata& stored);

 private:
  PointerStore& pointers_;
  StorePtr store_;
  std::mutex mutex_;
  std::map<TableName, iceberg::StoredMetadata> latest_;
  size_t text_bytes_ = 0;
};

}  // namespace tarn
