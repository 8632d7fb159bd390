// Deletes by position: Parquet files in format version 2, deletion vectors in version 3.
#pragma once

#include <mutex>
#include <unordered_map>

#include "tarn/iceberg/manifest_copy.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/table.h"

namespace tarn::iceberg {

// Thread-safe. Keeps the delete files that cover several data files, so each is read once.
class PositionDeleteReader {
 public:
  explicit PositionDeleteReader(StorePtr store) : store_(std::move(store)) {}

  RowSet Read(const FileTask& task);

 private:
  using ByTarget = std::unordered_map<std::string, RowSet>;

  std::shared_ptr<const ByTarget> ReadFile(const DataFile& deletes);

  StorePtr store_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const ByTarget>> shared_files_;
};

// As Table::WriteDeletes. A data file ends up with one delete file of its own.
void WritePositionDeletes(const Table& table, bool as_vectors,
                          std::span<const RowDeletion> deletions, ObjectStore& files,
                          Change& change);

// Writes a Parquet file of position deletes again, with its own path and those in it moved.
void CopyPositionDeletes(ObjectStore& from, const DataFile& deletes, const PathMap& move,
                         ObjectStore& to);

// The least and the greatest path in such a file.
std::pair<std::string, std::string> RangeOfTargets(ObjectStore& store, const std::string& path);

}  // namespace tarn::iceberg
