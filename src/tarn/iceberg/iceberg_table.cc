#include "tarn/iceberg/iceberg_table.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"
#include "tarn/iceberg/alterations.h"
#include "tarn/iceberg/commit.h"
#include "tarn/iceberg/conflicts.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/metadata_tables.h"
#include "tarn/iceberg/scan.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/iceberg/snapshot_writer.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"
#include "tarn/table/commit_errors.h"

namespace tarn::iceberg {
namespace {

SnapshotId SnapshotAt(const TableMetadata& table, const TableName& name, int64_t ms) {
  std::optional<SnapshotId> found;
  for (const SnapshotLogEntry& entry : table.snapshot_log) {
    if (entry.timestamp_ms <= ms) found = entry.snapshot;
  }
  if (found) return *found;
  throw NotFound("{} has no snapshot at or before {}Z", name.ToString(), FormatTimestamp(ms, 1000))
      .Hint("{}", table.snapshot_log.empty()
                      ? "nothing has been written to it yet"
                      : fmt::format("its history starts at {}Z",
                                    FormatTimestamp(table.snapshot_log[0].timestamp_ms, 1000)));
}

// The refs that an alteration moves or drops.
std::vector<std::string> RefsOf(const Alteration& alteration) {
  return std::visit(
      Overloaded{[](const alter::SetRef& change) { return std::vector{change.name}; },
                 [](const alter::DropRef& change) { return std::vector{change.name}; },
                 [](const alter::MoveBranch& change) { return std::vector{change.name}; },
                 [](const alter::Expire& change) { return change.refs; },
                 [](const auto&) { return std::vector<std::string>(); }},
      alteration);
}

std::vector<FileTask> Without(const std::vector<FileTask>& tasks,
                              const std::vector<FileTask>& others) {
  const auto key = [](const FileTask& task) {
    std::set<std::string> parts = {task.file->path};
    for (const FilePtr& deletes : task.deletes) parts.insert(deletes->Identity());
    return parts;
  };
  const auto known = others | std::views::transform(key) | std::ranges::to<std::set>();
  return tasks |
         std::views::filter([&](const FileTask& task) { return !known.contains(key(task)); }) |
         std::ranges::to<std::vector>();
}

bool SameLayout(const TableMetadata& a, const TableMetadata& b) {
  const auto ids = [](const TableMetadata& t) {
    return std::tuple(t.current_schema_id, t.last_column_id, t.default_spec_id, t.last_partition_id,
                      t.default_sort_order_id, t.specs.size(), t.sort_orders.size());
  };
  return ids(a) == ids(b);
}

}  // namespace

IcebergTable::IcebergTable(std::shared_ptr<Home> home, StoredMetadata base)
    : home_(std::move(home)),
      base_(std::move(base)),
      draft_(base_.metadata.get()),
      name_mapping_(MappingOf(properties())) {}

IcebergTable::IcebergTable(std::shared_ptr<Home> home, TableDefinition definition,
                           const std::string& uuid)
    : home_(std::move(home)), draft_(nullptr) {
  definition.location = home_->location;
  if (definition.partitioning.empty()) definition.partitioning = definition.usual_partitioning;
  Define(draft_, definition, uuid);
}

std::string IcebergTable::id() const { return TableId(metadata(), location(), home_->provenance); }

std::string IcebergTable::Locate(const std::string& path) const {
  const std::string& recorded = home_->provenance.recorded_location;
  return Canonical(recorded.empty() ? path : Relocate(path, recorded, location()));
}

std::vector<std::pair<std::string, std::string>> IcebergTable::Facts() const {
  return {{"format", std::string(kFormat)},
          {"format_version", std::to_string(format_version())},
          {"uuid", metadata().uuid},
          {"location", location()},
          {"metadata_location", base_.file}};
}

WriteRules IcebergTable::rules() const {
  if (!home_->provenance.is_attached()) return {};
  return {.commits_alone = true, .deletion_delay_ms = home_->provenance.deletion_delay_ms};
}

std::vector<Version> IcebergTable::versions() const {
  auto snapshots = metadata().snapshots;
  std::ranges::stable_sort(snapshots, {}, [](const auto& snapshot) {
    return std::pair(snapshot->sequence, snapshot->timestamp_ms);
  });
  std::vector<Version> versions;
  for (const auto& snapshot : snapshots) {
    versions.push_back({snapshot->id, snapshot->parent, snapshot->timestamp_ms,
                        snapshot->operation(), snapshot->summary,
                        snapshot->operation() != "replace"});
    versions.back().summary.erase("operation");
  }
  return versions;
}

std::map<std::string, Ref> IcebergTable::refs() const {
  std::map<std::string, Ref> refs;
  for (const auto& [name, ref] : metadata().refs)
    refs[name] = {ref.snapshot, ref.is_branch, ref.max_ref_age_ms, ref.max_snapshot_age_ms,
                  ref.min_snapshots};
  return refs;
}

ReadPoint IcebergTable::Resolve(const AsOf& when) const {
  const TableMetadata& table = metadata();
  const auto& current_schema = table.schemas.at(table.current_schema_id);
  const auto at = [&](SnapshotId id) -> ReadPoint {
    const Snapshot* snapshot = table.FindSnapshot(id);
    if (snapshot == nullptr) {
      throw NotFound("{} has no snapshot {}", name().ToString(), id)
          .Hint("{}.\"{}$snapshots\" lists those that are retained", name().space, name().name);
    }
    const auto own = table.schemas.find(snapshot->schema_id.value_or(-1));
    return {id, own != table.schemas.end() ? own->second : current_schema};
  };
  return std::visit(Overloaded{
                        at,
                        [&](AtTime time) { return at(SnapshotAt(table, name(), time.ms)); },
                        [&](const std::string& ref) -> ReadPoint {
                          const auto found = table.refs.find(ref);
                          if (found != table.refs.end() && !found->second.is_branch)
                            return at(found->second.snapshot);
                          if (found != table.refs.end() || ref == kMainBranch)
                            return {table.Head(ref), current_schema};
                          throw NotFound("{} has no branch or tag \"{}\"", name().ToString(), ref)
                              .Hint("{}.\"{}$refs\" lists them", name().space, name().name);
                        },
                    },
                    when);
}

ScanPlan IcebergTable::Plan(const ReadPoint& point, const Predicate& filter) const {
  const Snapshot* snapshot = metadata().FindSnapshot(point.snapshot);
  return snapshot == nullptr ? ScanPlan()
                             : PlanScan(home_->manifests, metadata(), *snapshot, filter);
}

std::optional<Listing> IcebergTable::Inspect(std::string_view what, const ReadPoint& point) const {
  return MetadataTable(what, *this, point);
}

FileChanges IcebergTable::ChangesOf(const Version& version,
                                    const std::shared_ptr<const Schema>& schema) const {
  if (!version.changes_rows) return {};
  const auto before = Plan({version.parent, schema}, {}).tasks;
  const auto after = Plan({version.id, schema}, {}).tasks;
  return {Without(before, after), Without(after, before)};
}

bool IcebergTable::has_bookmarks() const {
  const auto first = properties().lower_bound(kBookmarkPrefix);
  return first != properties().end() && first->first.starts_with(kBookmarkPrefix);
}

void IcebergTable::RequireOwnership() const {
  if (home_->provenance.read_only) throw ReadOnly(name(), home_->provenance);
  const auto refuse_foreign = [&](const auto& layouts) {
    for (const auto& [id, layout] : layouts) {
      for (const auto& field : layout.fields) {
        if (field.transform.kind != Transform::kForeign) continue;
        throw Unsupported("cannot write to {}: the transform {} is not supported",
                          name().ToString(), field.transform.Name());
      }
    }
  };
  refuse_foreign(metadata().specs);
  refuse_foreign(metadata().sort_orders);
  if (properties().contains("encryption.key-id"))
    throw Unsupported("encrypted tables are not supported");
}

void IcebergTable::RequireWritable() const {
  RequireOwnership();
  if (format_version() < 2) {
    throw Unsupported("cannot write to {}: it has format version 1", name().ToString())
        .Hint("upgrade it with ALTER TABLE {} SET TBLPROPERTIES ('format-version'='2')",
              name().ToString());
  }
}

std::string IcebergTable::NewDataPath(const PartitionSpec& spec, const Values& partition) const {
  std::string folder = GetText(properties(), property::kDataPath, location() + "/data");
  if (spec.is_partitioned()) folder += "/" + spec.Describe(partition, /*escaped=*/true);
  return fmt::format("{}/{}.parquet", folder, NewUuid());
}

TablePtr IcebergTable::Stage(Change change, std::shared_ptr<PendingFiles> files) const {
  RequireWritable();
  const Snapshot* read = metadata().FindSnapshot(metadata().Head(change.branch));
  auto next = std::make_shared<IcebergTable>(*this);
  next->Perform(std::make_shared<const StagedChange>(
      std::move(change), RandomPositive(), read != nullptr ? read->sequence : 0, std::move(files)));
  return next;
}

TablePtr IcebergTable::Stage(const Alteration& alteration) const {
  RequireOwnership();
  auto next = std::make_shared<IcebergTable>(*this);
  next->Perform(alteration);
  next->RequireWritable();
  next->name_mapping_ = MappingOf(next->properties());
  return next;
}

void IcebergTable::Perform(const Step& step) {
  steps_.push_back(step);
  if (step.index() == 0) return AddSnapshot(*std::get<0>(step));
  Alteration alteration = std::get<Alteration>(step);
  if (auto* ref = std::get_if<alter::SetRef>(&alteration); ref != nullptr && !ref->snapshot) {
    // A branch needs a snapshot, so an empty table gets an empty one.
    if (!ref->is_branch) throw Invalid("cannot tag {}: it has no snapshot yet", name().ToString());
    ref->snapshot = RandomPositive();
    AddSnapshot({{.branch = ref->name}, *ref->snapshot});
  }
  Alter(draft_, alteration, name(), home_->clock->NowMs());
}

void IcebergTable::ApplyAdvance(const Advance& advance, Snapshot* snapshot) {
  const int64_t now = home_->clock->NowMs();
  draft_.Apply(update::SetProperties{{{BookmarkKey(advance.source),
                                       MoveBookmark(metadata(), advance, snapshot, now)}}},
               now);
}

void IcebergTable::AddSnapshot(const StagedChange& staged) {
  if (staged.change.kind == Change::kRead) return;
  const std::optional<Advance>& advance = staged.change.advance;
  // Another catalog cannot be asked to check a property, so there a new snapshot guards the move.
  if (advance && staged.change.empty() && !home_->provenance.is_attached())
    return ApplyAdvance(*advance, nullptr);
  const std::string& branch = staged.change.branch;
  const auto old = metadata().refs.find(branch);
  SnapshotRef ref = old != metadata().refs.end() ? old->second : SnapshotRef();
  if (!ref.is_branch)
    throw Invalid("cannot write to \"{}\" of {}: it is a tag", branch, name().ToString());
  ref.snapshot = staged.id;
  const int64_t now = home_->clock->NowMs();
  const auto& files = manifests_.emplace_back(std::make_shared<PendingFiles>(store()));
  Snapshot snapshot = WriteSnapshot({staged.change, staged.id, staged.read_sequence, now,
                                     MetadataFolder(properties(), location())},
                                    metadata(), home_->manifests, *files);
  if (advance) ApplyAdvance(*advance, &snapshot);
  files->Settle();
  if (staged.files) staged.files->Settle();
  draft_.Apply(update::AddSnapshot{std::make_shared<Snapshot>(std::move(snapshot))}, now);
  draft_.Apply(update::SetSnapshotRef{branch, ref}, now);
}

TableCommit IcebergTable::ToCommit() const {
  return {name(), RequirementsFor(base_.metadata.get(), draft_.updates()), draft_.updates()};
}

void IcebergTable::CheckAgainst(const TableMetadata& current) const {
  const TableMetadata& read = *base_.metadata;
  const auto refuse = [&](std::string_view reason) {
    return CommitRefused(name(), fmt::format("another commit {}", reason));
  };
  if (current.uuid != read.uuid) throw refuse("dropped it and made a new table of that name");
  // Files and later steps refer to the ids that a step gave to columns and specs.
  if (!SameLayout(read, metadata()) && !SameLayout(read, current))
    throw refuse("changed its schema, partitioning or order");
  bool has_own_rows = false;
  for (const Step& step : steps_) {
    if (step.index() != 0) {
      for (const std::string& ref : RefsOf(std::get<Alteration>(step))) {
        if (const auto head = current.Head(ref); head != read.Head(ref))
          throw refuse(fmt::format("moved \"{}\" to snapshot {}", ref, head.value_or(0)));
      }
      continue;
    }
    const Change& change = std::get<0>(step)->change;
    CheckNoConflict(change, name(), read, current, home_->manifests);
    // Such files hold the ids that earlier steps would have given their rows, which are now taken.
    const bool copies_rows =
        change.kind != Change::kAppend &&
        std::ranges::contains(change.added, Content::kData, &DataFile::content);
    if (has_row_lineage() && has_own_rows && copies_rows &&
        current.last_sequence != read.last_sequence) {
      throw refuse(fmt::format("(snapshot {}) took the row ids that this transaction had used",
                               current.snapshots.back()->id));
    }
    has_own_rows |= change.kind != Change::kRead;
  }
}

std::shared_ptr<const IcebergTable> IcebergTable::Rebase(StoredMetadata current) const {
  CheckAgainst(*current.metadata);
  auto next = std::make_shared<IcebergTable>(home_, std::move(current));
  for (const Step& step : steps_) next->Perform(step);
  return next;
}

void IcebergTable::KeepFiles() const {
  for (const auto& files : manifests_) files->Keep();
  for (const Step& step : steps_) {
    if (step.index() == 0 && std::get<0>(step)->files) std::get<0>(step)->files->Keep();
  }
}

}  // namespace tarn::iceberg
