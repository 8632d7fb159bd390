// A commit as the REST specification has it: requirements on the metadata, and updates to it.
#pragma once

#include <span>
#include <variant>

#include "tarn/iceberg/metadata.h"
#include "tarn/table/name.h"

namespace tarn::iceberg {

namespace update {
struct AssignUuid {
  std::string uuid;
};
struct UpgradeFormatVersion {
  int version = 0;
};
struct SetLocation {
  std::string location;
};
struct AddSchema {
  std::shared_ptr<const Schema> schema;
};
struct SetCurrentSchema {
  int id = 0;
};
struct AddSpec {
  PartitionSpec spec;
};
struct SetDefaultSpec {
  int id = 0;
};
struct AddSortOrder {
  SortOrder order;
};
struct SetDefaultSortOrder {
  int id = 0;
};
struct AddSnapshot {
  std::shared_ptr<const Snapshot> snapshot;
};
struct SetSnapshotRef {
  std::string name;
  SnapshotRef ref;
};
struct RemoveSnapshotRef {
  std::string name;
};
struct SetProperties {
  Properties updates;
};
struct RemoveProperties {
  std::vector<std::string> removals;
};
}  // namespace update

using Update =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::SetLocation,
                 update::AddSchema, update::SetCurrentSchema, update::AddSpec,
                 update::SetDefaultSpec, update::AddSortOrder, update::SetDefaultSortOrder,
                 update::AddSnapshot, update::SetSnapshotRef, update::RemoveSnapshotRef,
                 update::SetProperties, update::RemoveProperties>;

struct Requirement {
  enum Kind {
    kCreate,
    kTableUuid,
    kRefSnapshotId,
    kLastAssignedFieldId,
    kCurrentSchemaId,
    kLastAssignedPartitionId,
    kDefaultSpecId,
    kDefaultSortOrderId,
  };

  Kind kind = kCreate;
  std::string text;               // The UUID, or the name of the ref.
  std::optional<int64_t> number;  // Empty for a ref that must not exist.
};

struct TableCommit {
  TableName name;
  std::vector<Requirement> requirements;
  std::vector<Update> updates;
};

// Metadata that is being changed, with the updates that led to it.
class Draft {
 public:
  // `base` is null for a new table.
  explicit Draft(const TableMetadata* base);

  const TableMetadata& metadata() const { return metadata_; }
  const std::vector<Update>& updates() const { return updates_; }

  // Throws kConflict for a snapshot that was made for older metadata.
  void Apply(Update update, int64_t now_ms);

 private:
  TableMetadata metadata_;
  std::vector<Update> updates_;
  bool is_new_;
  size_t committed_log_entries_;
};

// What `updates` rely on in the metadata that they were made for, which is null for a new table.
std::vector<Requirement> RequirementsFor(const TableMetadata* base,
                                         std::span<const Update> updates);

// Throws kConflict unless `current`, which is null if there is no table, meets them all.
void CheckRequirements(const TableCommit& commit, const TableMetadata* current);

}  // namespace tarn::iceberg
