// Updates to table metadata, as the REST specification has them.
#pragma once

#include <span>
#include <variant>

#include "tarn/iceberg/metadata.h"
#include "tarn/table/name.h"

namespace tarn::iceberg {

// In place of an id: the schema, spec, order or version that the same commit added last.
inline constexpr int kLastAdded = -1;

// An item in one of the lists that Tarn only carries: statistics files and encryption keys.
struct ListedItem {
  std::string list;
  std::string member;
  std::string value;  // Of that member, as JSON.
};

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
  FieldId last_column_id = 0;
};
struct SetCurrentSchema {
  int id = 0;
};
struct AddSpec {
  PartitionSpec spec;  // A field with a negative id gets the next free one.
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
struct RemoveSchemas {
  std::vector<int> ids;
};
struct RemoveSpecs {
  std::vector<int> ids;
};
struct RemoveSnapshots {
  std::vector<SnapshotId> ids;
};
struct ChangeListed {
  ListedItem key;
  std::string item;                 // As JSON; empty to remove it.
  std::optional<std::string> file;  // That the item names.
};
}  // namespace update

using Update =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::SetLocation,
                 update::AddSchema, update::SetCurrentSchema, update::AddSpec,
                 update::SetDefaultSpec, update::AddSortOrder, update::SetDefaultSortOrder,
                 update::AddSnapshot, update::SetSnapshotRef, update::RemoveSnapshotRef,
                 update::SetProperties, update::RemoveProperties, update::RemoveSchemas,
                 update::RemoveSpecs, update::RemoveSnapshots, update::ChangeListed>;

// Metadata that is being changed, with the updates that led to it.
class Draft {
 public:
  // `base` is null for a new table.
  explicit Draft(const TableMetadata* base);

  const TableMetadata& metadata() const { return metadata_; }
  const std::vector<Update>& updates() const { return updates_; }

  // Throws kConflict for a snapshot that was made for older metadata.
  void Apply(Update update, int64_t now_ms);

  // The update that was applied last, with the ids that it was given in place of those it asked
  // for.
  Update LastResolved() const;

  // Throws kConflict if a ref points at a snapshot that the updates have removed.
  void RequireRefsHold() const;

  // Throws unless the updates together leave a table that engines can load.
  void Validate() const;

 private:
  void Do(const update::AssignUuid& u);
  void Do(const update::UpgradeFormatVersion& u);
  void Do(const update::SetLocation& u);
  void Do(const update::AddSchema& u);
  void Do(const update::SetCurrentSchema& u);
  void Do(const update::RemoveSchemas& u);
  void Do(const update::AddSpec& u);
  void Do(const update::SetDefaultSpec& u);
  void Do(const update::RemoveSpecs& u);
  void Do(const update::AddSortOrder& u);
  void Do(const update::SetDefaultSortOrder& u);
  void Do(const update::AddSnapshot& u);
  void Do(const update::RemoveSnapshots& u);
  void Do(const update::SetSnapshotRef& u);
  void Do(const update::RemoveSnapshotRef& u);
  void Do(const update::SetProperties& u);
  void Do(const update::RemoveProperties& u);
  void Do(const update::ChangeListed& u);

  TableMetadata metadata_;
  std::vector<Update> updates_;
  bool is_new_;
  size_t committed_log_entries_;
  int64_t now_ms_ = 0;
  int last_schema_ = kLastAdded;
  int last_spec_ = kLastAdded;
  int last_order_ = kLastAdded;
};

}  // namespace tarn::iceberg
