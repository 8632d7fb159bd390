#include "tarn/iceberg/requirements.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/table/change.h"
#include "tarn/table/commit_errors.h"

namespace tarn::iceberg {
namespace {

std::optional<int64_t> NumberFor(Requirement::Kind kind, const std::string& text,
                                 const TableMetadata& table) {
  switch (kind) {
    case Requirement::kRefSnapshotId: return table.Head(text);
    case Requirement::kLastAssignedFieldId: return table.last_column_id;
    case Requirement::kCurrentSchemaId: return table.current_schema_id;
    case Requirement::kLastAssignedPartitionId: return table.last_partition_id;
    case Requirement::kDefaultSpecId: return table.default_spec_id;
    case Requirement::kDefaultSortOrderId: return table.default_sort_order_id;
    default: return std::nullopt;
  }
}

// Iceberg's compatibility kit looks for these words.
std::string FailureOf(const Requirement& requirement) {
  switch (requirement.kind) {
    case Requirement::kRefSnapshotId: return fmt::format("ref \"{}\" changed", requirement.text);
    case Requirement::kLastAssignedFieldId: return "last assigned field id changed";
    case Requirement::kCurrentSchemaId: return "current schema changed";
    case Requirement::kLastAssignedPartitionId: return "last assigned partition id changed";
    case Requirement::kDefaultSpecId: return "default partition spec changed";
    case Requirement::kDefaultSortOrderId: return "default sort order changed";
    case Requirement::kProperty: return fmt::format("property {} changed", requirement.text);
    default: return "UUID does not match";
  }
}

}  // namespace

bool TableCommit::creates() const {
  return std::ranges::contains(requirements, Requirement::kCreate, &Requirement::kind);
}

std::vector<Requirement> RequirementsFor(const TableMetadata* base,
                                         std::span<const Update> updates) {
  if (base == nullptr) return {{Requirement::kCreate}};
  std::vector<Requirement> requirements = {{Requirement::kTableUuid, base->uuid}};
  const auto require = [&](Requirement::Kind kind, const std::string& ref = "") {
    requirements.push_back({kind, ref, NumberFor(kind, ref, *base)});
  };
  for (const Update& update : updates) {
    if (const auto* set = std::get_if<update::SetSnapshotRef>(&update))
      require(Requirement::kRefSnapshotId, set->name);
    if (const auto* set = std::get_if<update::SetProperties>(&update)) {
      for (const auto& [key, value] : set->updates) {
        if (!key.starts_with(kBookmarkPrefix) && !key.starts_with(kProgressPrefix)) continue;
        requirements.push_back(
            {Requirement::kProperty, key, {}, GetText(base->properties, key, "")});
        require(Requirement::kRefSnapshotId, std::string(kMainBranch));
      }
    }
    if (const auto* removed = std::get_if<update::RemoveSnapshotRef>(&update))
      require(Requirement::kRefSnapshotId, removed->name);
  }
  // Each of these is derived from the others, and a snapshot is checked against all of them.
  for (const auto kind : {Requirement::kLastAssignedFieldId, Requirement::kCurrentSchemaId,
                          Requirement::kLastAssignedPartitionId, Requirement::kDefaultSpecId,
                          Requirement::kDefaultSortOrderId}) {
    require(kind);
  }
  return requirements;
}

void CheckRequirements(const TableCommit& commit, const TableMetadata* current) {
  const std::string name = commit.name.ToString();
  if (commit.creates()) {
    if (current != nullptr) throw Error(ErrorKind::kAlreadyExists, "table {} already exists", name);
    return;
  }
  if (current == nullptr) throw TableGone(commit.name);
  for (const Requirement& requirement : commit.requirements) {
    if (requirement.kind == Requirement::kTableUuid
            ? !EqualsIgnoreCase(current->uuid, requirement.text)
        : requirement.kind == Requirement::kProperty
            ? GetText(current->properties, requirement.text, "") != requirement.value
            : NumberFor(requirement.kind, requirement.text, *current) != requirement.number) {
      throw Conflict("Requirement failed: {} since {} was read", FailureOf(requirement), name);
    }
  }
}

}  // namespace tarn::iceberg
