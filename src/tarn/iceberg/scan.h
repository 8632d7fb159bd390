// Scan planning: which data files a snapshot has for a filter, and which deletes apply to each.
#pragma once

#include <unordered_map>

#include "tarn/iceberg/manifest_reader.h"
#include "tarn/table/table.h"

namespace tarn::iceberg {

// Finds the delete files that apply to a data file. Everything that asks uses this one rule.
class DeleteIndex {
 public:
  explicit DeleteIndex(const TableMetadata& table) : table_(table) {}

  void Add(const FilePtr& deletes);
  std::vector<FilePtr> For(const DataFile& data) const;

 private:
  bool Applies(const DataFile& deletes, const DataFile& data) const;

  const TableMetadata& table_;
  std::unordered_map<FieldId, Type> key_types_;
  std::unordered_map<std::string, std::vector<FilePtr>> by_target_;
  std::unordered_map<std::string, std::vector<FilePtr>> by_partition_;
  std::vector<FilePtr> global_;
};

ScanPlan PlanScan(ManifestReader& reader, const TableMetadata& table, const Snapshot& snapshot,
                  const Predicate& filter);

// The entries of the files that a snapshot itself added or removed.
std::vector<ManifestEntry> ChangesOf(ManifestReader& reader, const TableMetadata& table,
                                     const Snapshot& snapshot);

}  // namespace tarn::iceberg
