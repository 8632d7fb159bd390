// What a commit relies on in the metadata that it was made for.
#pragma once

#include <span>

#include "tarn/iceberg/update.h"

namespace tarn::iceberg {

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
    kProperty,  // Tarn's own: a bookmark can move without a snapshot, and then no ref guards it.
  };

  Kind kind = kCreate;
  std::string text;               // The UUID, or the name of the ref or property.
  std::optional<int64_t> number;  // Empty for a ref that must not exist.
  std::string value;              // Of the property.
};

struct TableCommit {
  TableName name;
  std::vector<Requirement> requirements;
  std::vector<Update> updates;

  bool creates() const;
};

// `base` is null for a new table.
std::vector<Requirement> RequirementsFor(const TableMetadata* base,
                                         std::span<const Update> updates);

// Throws kConflict unless `current`, which is null if there is no table, meets them all.
void CheckRequirements(const TableCommit& commit, const TableMetadata* current);

}  // namespace tarn::iceberg
