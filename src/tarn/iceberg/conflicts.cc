#include "tarn/iceberg/conflicts.h"

#include <algorithm>
#include <unordered_set>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/iceberg/scan.h"
#include "tarn/table/commit_errors.h"
#include "tarn/table/pruning.h"

namespace tarn::iceberg {
namespace {

// The data files that a change removes, or deletes rows from.
std::vector<DataFile> TouchedBy(const Change& change) {
  std::vector<DataFile> touched;
  const auto add = [&](const std::string& path, const DataFile& beside) {
    touched.push_back({.path = path, .spec_id = beside.spec_id, .partition = beside.partition});
  };
  for (const FilePtr& file : change.removed) {
    if (file->content == Content::kData) add(file->path, *file);
  }
  for (const FilePtr& file : change.added) {
    if (const auto target = file->OnlyTarget()) add(*target, *file);
  }
  return touched;
}

bool Repartitions(const Change& change) {
  return change.kind == Change::kRewrite && !change.added.empty() &&
         std::ranges::any_of(change.removed, [&](const FilePtr& file) {
           return file->spec_id != change.added[0]->spec_id;
         });
}

// Why `other` is in the way, or nothing.
std::string Obstacle(const Change& change, const std::vector<DataFile>& touched,
                     const Snapshot& other, bool is_caught_up, const TableMetadata& table,
                     ManifestReader& reader) {
  std::unordered_set<std::string> removed;
  DeleteIndex deletes(table);
  for (const auto& [status, snapshot, file] : ChangesOf(reader, table, other)) {
    const PartitionSpec& spec = table.Spec(file->spec_id);
    if (status == Status::kDeleted) {
      removed.insert(file->path);
    } else if (file->content == Content::kPositionDeletes) {
      if (!is_caught_up) deletes.Add(file);
    } else if (file->content == Content::kEqualityDeletes) {
      if (change.kind == Change::kModify) deletes.Add(file);
      // They stay in their partition, which the rows leave or enter.
      if (spec.is_partitioned() && Repartitions(change))
        return "deleted rows by key, in " + file->path;
    } else if (change.read_filter && other.operation() != "replace" &&
               MightMatch(*change.read_filter, *file, spec)) {
      return "added rows that this change might have to see, in " + file->path;
    }
  }
  for (const DataFile& file : touched) {
    if (removed.contains(file.path)) return "removed " + file.path;
    if (!deletes.For(file).empty()) return "changed rows of " + file.path;
  }
  return "";
}

}  // namespace

void CheckNoConflict(const Change& change, const TableName& name, const TableMetadata& read,
                     const TableMetadata& current, ManifestReader& reader) {
  const auto refuse = [&](const std::string& reason) { return CommitRefused(name, reason); };
  const auto start = read.Head(change.branch);
  if (start && !current.Head(change.branch))
    throw refuse(fmt::format("branch \"{}\" was dropped", change.branch));
  // CREATE OR REPLACE gives columns new ids, under which the new files would read as null.
  if (std::ranges::none_of(read.schema().fields,
                           [&](const Field& field) { return current.schema().Find(field.id); })) {
    throw refuse("another commit replaced its columns");
  }
  if (change.kind == Change::kAppend && !change.read_filter) return;
  if (read.format_version != current.format_version)
    throw refuse("another commit upgraded its format version");

  const std::vector<DataFile> touched = TouchedBy(change);
  auto reached = current.Head(change.branch);
  bool is_caught_up = false;
  for (const Snapshot* other : current.Ancestors(reached)) {
    if (reached == start) break;
    is_caught_up |= other->id == change.caught_up_to;
    if (read.FindSnapshot(other->id) != nullptr) break;
    if (const std::string reason = Obstacle(change, touched, *other, is_caught_up, current, reader);
        !reason.empty()) {
      throw refuse(fmt::format("it conflicts with snapshot {} ({}, {}Z), which {}", other->id,
                               other->operation(), FormatTimestamp(other->timestamp_ms, 1000),
                               reason));
    }
    reached = other->parent;
  }
  if (reached != start) {
    throw refuse(
        fmt::format("another commit moved \"{}\" to snapshot {}, which does not follow from the "
                    "one that was read",
                    change.branch, current.Head(change.branch).value_or(0)));
  }
}

}  // namespace tarn::iceberg
