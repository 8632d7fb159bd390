#include "tarn/iceberg/update.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"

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

void AddSnapshot(TableMetadata& table, const std::shared_ptr<const Snapshot>& snapshot) {
  if (snapshot->sequence <= table.last_sequence ||
      (table.format_version >= 3 && snapshot->first_row_id < table.next_row_id)) {
    throw Conflict("another commit has taken the sequence number or row ids of snapshot {}",
                   snapshot->id);
  }
  table.last_sequence = snapshot->sequence;
  table.last_updated_ms = std::max(table.last_updated_ms, snapshot->timestamp_ms);
  if (snapshot->first_row_id)
    table.next_row_id = *snapshot->first_row_id + snapshot->added_rows.value_or(0);
  table.snapshots.push_back(snapshot);
}

}  // namespace

Draft::Draft(const TableMetadata* base)
    : metadata_(base != nullptr ? *base : TableMetadata()),
      is_new_(base == nullptr),
      committed_log_entries_(metadata_.snapshot_log.size()) {}

void Draft::Apply(Update update, int64_t now_ms) {
  TableMetadata& table = metadata_;
  const auto set_ref = [&](const update::SetSnapshotRef& u) {
    const Snapshot* snapshot = table.FindSnapshot(u.ref.snapshot);
    if (snapshot == nullptr) throw Conflict("snapshot {} no longer exists", u.ref.snapshot);
    if (u.name == kMainBranch && table.Head(kMainBranch) != snapshot->id) {
      const auto* added =
          updates_.empty() ? nullptr : std::get_if<update::AddSnapshot>(&updates_.back());
      const bool is_new = added != nullptr && added->snapshot->id == snapshot->id;
      if (!is_new) table.last_updated_ms = std::max(table.last_updated_ms + 1, now_ms);
      // Nobody else ever saw the earlier snapshots of the same commit as current.
      table.snapshot_log.resize(committed_log_entries_);
      table.snapshot_log.push_back(
          {is_new ? snapshot->timestamp_ms : table.last_updated_ms, snapshot->id});
    }
    table.refs[u.name] = u.ref;
  };
  std::visit(Overloaded{
                 [&](const update::AssignUuid& u) { table.uuid = u.uuid; },
                 [&](const update::UpgradeFormatVersion& u) {
                   if (!is_new_ && u.version < table.format_version) {
                     throw Invalid("cannot lower the format version from {} to {}",
                                   table.format_version, u.version)
                         .Hint("copy the rows into a new table with CREATE TABLE ... AS SELECT");
                   }
                   table.format_version = u.version;
                 },
                 [&](const update::SetLocation& u) { table.location = u.location; },
                 [&](const update::AddSchema& u) {
                   table.schemas[u.schema->id] = u.schema;
                   ForEachField(u.schema->fields, [&](const Field& field) {
                     table.last_column_id = std::max(table.last_column_id, field.id);
                   });
                 },
                 [&](const update::SetCurrentSchema& u) {
                   table.current_schema_id = u.id;
                   table.BindSpecs();
                 },
                 [&](const update::AddSpec& u) {
                   table.specs[u.spec.id] = u.spec;
                   for (const PartitionField& field : u.spec.fields) {
                     table.last_partition_id = std::max(table.last_partition_id, field.id);
                   }
                   table.BindSpecs();
                 },
                 [&](const update::SetDefaultSpec& u) { table.default_spec_id = u.id; },
                 [&](const update::AddSortOrder& u) { table.sort_orders[u.order.id] = u.order; },
                 [&](const update::SetDefaultSortOrder& u) { table.default_sort_order_id = u.id; },
                 [&](const update::AddSnapshot& u) { AddSnapshot(table, u.snapshot); },
                 set_ref,
                 [&](const update::RemoveSnapshotRef& u) { table.refs.erase(u.name); },
                 [&](const update::SetProperties& u) {
                   for (const auto& [key, value] : u.updates) table.properties[key] = value;
                 },
                 [&](const update::RemoveProperties& u) {
                   for (const std::string& key : u.removals) table.properties.erase(key);
                 },
             },
             update);
  updates_.push_back(std::move(update));
}

std::vector<Requirement> RequirementsFor(const TableMetadata* base,
                                         std::span<const Update> updates) {
  if (base == nullptr) return {{Requirement::kCreate}};
  std::vector<Requirement> requirements = {{Requirement::kTableUuid, base->uuid}};
  const auto require = [&](Requirement::Kind kind, const std::string& ref = "") {
    requirements.push_back({kind, ref, NumberFor(kind, ref, *base)});
  };
  for (const Update& update : updates) {
    std::visit(
        Overloaded{
            [&](const update::SetSnapshotRef& u) { require(Requirement::kRefSnapshotId, u.name); },
            [&](const update::RemoveSnapshotRef& u) {
              require(Requirement::kRefSnapshotId, u.name);
            },
            [](const auto&) {},
        },
        update);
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
  for (const Requirement& requirement : commit.requirements) {
    const bool creates = requirement.kind == Requirement::kCreate;
    if (creates && current == nullptr) continue;
    if (creates)
      throw Error(ErrorKind::kAlreadyExists, "table {} already exists", commit.name.ToString());
    if (current == nullptr ||
        (requirement.kind == Requirement::kTableUuid
             ? current->uuid != requirement.text
             : NumberFor(requirement.kind, requirement.text, *current) != requirement.number)) {
      throw Conflict("{} has changed since it was read", commit.name.ToString());
    }
  }
}

}  // namespace tarn::iceberg
