// Commits by writing a new metadata file for each table and then moving the pointers. Thread-safe.
#pragma once

#include <map>
#include <mutex>

#include "tarn/base/clock.h"
#include "tarn/catalog/pointer_store.h"
#include "tarn/iceberg/commit.h"
#include "tarn/storage/object_store.h"

namespace tarn {

class PointerCommitter final : public iceberg::Committer {
 public:
  PointerCommitter(PointerStore& pointers, StorePtr store, std::shared_ptr<Clock> clock)
      : pointers_(pointers), store_(std::move(store)), clock_(std::move(clock)) {}

  iceberg::StoredMetadata Load(const TableName& name) override;
  std::vector<iceberg::StoredMetadata> Commit(
      std::span<const iceberg::TableCommit> commits) override;

  // The table's pointer and metadata; nothing if the name is free or a view's.
  std::optional<std::pair<Pointer, iceberg::StoredMetadata>> Find(const TableName& name);

 private:
  struct Prepared {
    PointerSwap swap;
    iceberg::StoredMetadata next;
    std::vector<std::string> obsolete;  // Metadata files to delete once the commit is durable.
  };

  Prepared Prepare(const iceberg::TableCommit& commit, ObjectStore& files);
  bool HasLanded(const PointerSwap& swap);
  void Remember(const TableName& name, const iceberg::StoredMetadata& stored);

  PointerStore& pointers_;
  StorePtr store_;
  std::shared_ptr<Clock> clock_;
  std::mutex mutex_;
  std::map<TableName, iceberg::StoredMetadata> latest_;  // Saves parsing a file twice.
};

}  // namespace tarn
