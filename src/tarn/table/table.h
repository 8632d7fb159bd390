// A table of any format, as it stood when it was loaded, plus the changes staged on it since. It is
// immutable and thread-safe: staging gives a new Table, and a catalog commits that.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tarn/table/change.h"
#include "tarn/table/file_graph.h"
#include "tarn/table/name.h"
#include "tarn/table/row_set.h"

namespace tarn {

class Mirror;
class ObjectStore;
class PendingFiles;

struct Version {
  SnapshotId id = 0;
  std::optional<SnapshotId> parent;
  int64_t timestamp_ms = 0;
  std::string operation;
  Properties summary;
  bool changes_rows = true;  // False for a compaction.
};

inline std::vector<SnapshotId> IdsOf(std::span<const Version> versions) {
  std::vector<SnapshotId> ids;
  ids.reserve(versions.size());
  for (const Version& version : versions) ids.push_back(version.id);
  return ids;
}

struct Ref {
  SnapshotId snapshot = 0;
  bool is_branch = true;
  // Where these are not set, the table's retention applies.
  std::optional<int64_t> max_ref_age_ms;
  std::optional<int64_t> max_snapshot_age_ms;
  std::optional<int64_t> min_snapshots;
};

// What a read sees: a snapshot, unless the table has none yet, and the schema that goes with it.
struct ReadPoint {
  std::optional<SnapshotId> snapshot;
  std::shared_ptr<const Schema> schema;
};

struct ScanPlan {
  std::vector<FileTask> tasks;  // Oldest first.
  int64_t total_files = 0;      // Before pruning.
  int64_t total_bytes = 0;
};

// Rows that describe a table, such as its snapshots.
struct Listing {
  size_t size() const { return make_row ? made_rows : rows.size(); }
  // The values of one row in the columns `chosen`. Thread-safe.
  Values Row(size_t row, std::span<const size_t> chosen) const {
    if (make_row) return make_row(row, chosen);
    Values values;
    for (const size_t column : chosen) values.push_back(rows[row].at(column));
    return values;
  }

  std::vector<Field> columns;
  std::vector<Values> rows;
  // In place of `rows`, for a long listing of which a query takes few columns.
  std::function<Values(size_t row, std::span<const size_t> chosen)> make_row;
  size_t made_rows = 0;
};

// The rows of one data file that a statement deletes.
struct RowDeletion {
  FileTask task;
  RowSet positions;
};

// What one commit did to the rows.
struct FileChanges {
  // Files as they were before it and after it, of which only the difference counts.
  std::vector<FileTask> before;
  std::vector<FileTask> after;
  // Files whose rows all count, even where equal ones are on the other side.
  std::vector<FileTask> deleted;
  std::vector<FileTask> inserted;
  std::vector<FileTask> recorded;  // Files of changes.
};

// What a table's format and features ask of whoever changes it.
struct WriteRules {
  bool takes_position_deletes = true;
  bool takes_equality_deletes = true;
  bool copies_by_default = true;  // Where no write.*.mode says otherwise.
  bool commits_alone = false;     // It can share no transaction with another table.
  // A change that does more than add or remove whole files brings files of changes.
  bool records_changes = false;
  // By name, the SQL conditions that each new row must make true.
  std::map<std::string, std::string> constraints;
  // How long a file stays at least, from when it leaves the table.
  std::optional<int64_t> file_retention_ms;
  // How long a version stays in the history at least, where that is a setting of its own.
  std::optional<int64_t> history_retention_ms;
  // How long files outlast their expired snapshots, where a commit cannot rule out a new ref.
  std::optional<int64_t> deletion_delay_ms;
};

class Table;
using TablePtr = std::shared_ptr<const Table>;

class Table {
 public:
  virtual ~Table() = default;

  virtual const TableName& name() const = 0;
  virtual const std::string& location() const = 0;
  // What Tarn's own records know the table by. It outlasts a rename.
  virtual std::string id() const = 0;
  // Whether it came from another catalog.
  virtual bool is_registered() const = 0;
  virtual const Schema& schema() const = 0;
  // Of a file that the table has given out.
  virtual const PartitionSpec& Spec(int id) const = 0;
  virtual const PartitionSpec& spec() const = 0;
  virtual const SortOrder& sort_order() const = 0;
  virtual std::vector<FieldId> clustering() const = 0;
  virtual const Properties& properties() const = 0;
  // What users set as properties, and the format keeps elsewhere, such as its version.
  virtual Properties ImpliedProperties() const = 0;
  Properties ShownProperties() const {
    Properties all = ImpliedProperties();
    all.insert(properties().begin(), properties().end());
    return all;
  }
  virtual const NameMapping& name_mapping() const = 0;
  virtual const std::shared_ptr<ObjectStore>& store() const = 0;
  // For people. Code asks for the rules.
  virtual std::string_view format() const = 0;
  virtual WriteRules rules() const = 0;
  // Whether rows have ids that updates and compaction must keep.
  virtual bool has_row_lineage() const = 0;
  // A field by id, even one that has been dropped, inside the structs that held it.
  virtual std::shared_ptr<const Schema> SchemaWith(FieldId field) const = 0;
  // Facts for people, such as the format and the id of the table.
  virtual std::vector<std::pair<std::string, std::string>> Facts() const = 0;

  // Every retained snapshot, oldest first.
  virtual std::vector<Version> versions() const = 0;
  // The same with those that are only remembered, and with operations in the format's own words.
  virtual std::vector<Version> history() const { return versions(); }
  // Whether no rows have been written to it.
  virtual bool is_blank() const = 0;
  virtual std::map<std::string, Ref> refs() const = 0;
  // A branch is read with the current schema, anything else with its snapshot's.
  virtual ReadPoint Resolve(const AsOf& when) const = 0;
  ReadPoint Head() const { return Resolve(std::string(kMainBranch)); }

  virtual bool has_bookmarks() const = 0;
  virtual std::optional<Bookmark> BookmarkOf(const std::string& source) const = 0;
  // The one that the current rows stand for, which after a rollback is an earlier one.
  // Nothing if expiry has taken the snapshot that would tell.
  virtual std::optional<Bookmark> BookmarkOfRows(const std::string& source) const = 0;

  // The files that might hold matching rows. Reads metadata only.
  virtual ScanPlan Plan(const ReadPoint& point, const Predicate& filter) const = 0;
  // Of a retained version whose parent is retained too. Throws if the table does not tell.
  virtual FileChanges ChangesOf(const Version& version,
                                const std::shared_ptr<const Schema>& schema) const = 0;
  // The rows of the task's file that its position deletes or deletion vector remove.
  virtual RowSet DeletedPositions(const FileTask& task) const = 0;
  // A metadata table, such as `files`; nothing if there is none of that name.
  virtual std::optional<Listing> Inspect(std::string_view what, const ReadPoint& point) const = 0;

  // Good for as long as the table is.
  virtual std::unique_ptr<FileGraph> files() const = 0;
  // The canonical location at which a recorded path is now.
  virtual std::string Locate(const std::string& path) const = 0;

  // Makes the mirror's folder hold the table with its history, and returns what to register. Throws
  // if someone has committed to that copy.
  virtual std::string CopyTo(Mirror& mirror) const = 0;

  // Throws, with the reason, if Tarn may not or cannot write to the table.
  virtual void RequireWritable() const = 0;
  // The same table, for files that go into a commit of their own: a format may name them alike.
  virtual TablePtr ForAnotherCommit() const = 0;
  virtual std::string NewDataPath(const PartitionSpec& spec, const Values& partition) const = 0;
  virtual std::string NewChangesPath(const Values& partition) const {
    return NewDataPath(spec(), partition);
  }
  // Writes delete files to `files`, and enters them and those they supersede in `change`.
  virtual void WriteDeletes(std::span<const RowDeletion> deletions, ObjectStore& files,
                            Change& change) const = 0;

  // `files` holds what was written for the change, and is kept if it commits.
  virtual TablePtr Stage(Change change, std::shared_ptr<PendingFiles> files) const = 0;
  virtual TablePtr Stage(const Alteration& alteration) const = 0;
  // What is staged here, on a later state of the same table. Throws kConflict if it does not hold
  // there.
  virtual TablePtr RebasedOn(const Table& later) const = 0;
};

}  // namespace tarn
