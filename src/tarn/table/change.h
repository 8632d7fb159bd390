// What can be done to a table, in terms that no format owns.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tarn/table/bookmark.h"
#include "tarn/table/data_file.h"
#include "tarn/table/layout.h"
#include "tarn/table/predicate.h"
#include "tarn/table/properties.h"

namespace tarn {

inline constexpr std::string_view kMainBranch = "main";

// A point in a table's history: a ref, a snapshot, or a time on the main branch.
struct AtTime {
  int64_t ms = 0;
};
using AsOf = std::variant<std::string, SnapshotId, AtTime>;

// Files added and removed in one snapshot, with what must not have changed meanwhile. Whatever its
// kind, a change is refused if a data file that it removes, or deletes rows from, has gone or has
// new position deletes.
struct Change {
  enum Kind {
    kAppend,
    kModify,   // Changes rows. New equality deletes on its files refuse it too.
    kRewrite,  // Moves rows. The new files keep the age of the snapshot that was read.
    kRead,     // Has no files and makes no snapshot. Its filter guards the rest of its commit.
  };

  Kind kind = kAppend;
  std::string branch{kMainBranch};
  std::vector<FilePtr> added;  // Data and delete files.
  std::vector<FilePtr> removed;
  // Refuses the change if another commit has added rows that might match.
  std::optional<Predicate> read_filter;
  // Of a rewrite: the position deletes of the commits up to this one are among its added files.
  // It has to be rebased on that commit before it is committed.
  std::optional<SnapshotId> caught_up_to;

  // If the change is empty, this commits without a snapshot.
  std::optional<Advance> advance;
  std::string verb;  // For the history: delete, update, merge or restore, if it is one of those.

  bool empty() const { return added.empty() && removed.empty(); }
};

struct TableDefinition {
  std::vector<Field> columns;  // Without ids.
  std::vector<Term> partitioning;
  Properties properties;
  std::string location;  // Empty for the default.
  std::vector<FieldPath> clustering;
  // In place of an empty partitioning, in a format that can express it.
  std::vector<Term> usual_partitioning;
};

namespace alter {

struct Position {
  enum { kLast, kFirst, kAfter } place = kLast;
  std::string sibling;
};

struct AddColumn {
  FieldPath parent;
  Field field;
};
struct DropColumn {
  FieldPath column;
};
// Changes whichever of these are set.
struct ChangeColumn {
  FieldPath column;
  std::optional<std::string> name;
  std::optional<Type> type;
  std::optional<bool> required;
  std::optional<std::string> doc;
  std::optional<Value> write_default;
  std::optional<Position> position;
};
// Adds and widens columns, by name and at any depth, until values of these fit. It drops none.
struct MergeColumns {
  std::vector<Field> fields;
  std::string before;  // New columns go in front of this one, if it exists.
};
struct SetIdentifiers {
  std::vector<FieldPath> columns;
};
// Drops one partition field, adds one, or both.
struct ChangePartitioning {
  std::optional<Term> drop;
  std::optional<Term> add;
};
struct SetSortOrder {
  std::vector<Term> terms;
};
struct SetClustering {
  std::vector<FieldPath> columns;
};
// Without a condition, drops it. Whoever stages one has to check the rows that the table has.
struct SetConstraint {
  std::string name;
  std::string condition;  // In Spark's spelling.
};
struct SetProperties {
  Properties set;
  std::vector<std::string> unset;
};
struct SetRef {
  std::string name;
  bool is_branch = true;
  std::optional<SnapshotId> snapshot;  // Empty only in a table without snapshots.
  std::optional<int64_t> max_ref_age_ms;
  std::optional<int64_t> max_snapshot_age_ms;
  std::optional<int64_t> min_snapshots;
};
struct DropRef {
  std::string name;
};
// Points a branch at another snapshot.
struct MoveBranch {
  std::string name;
  SnapshotId snapshot = 0;
  bool only_forward = false;
};
// Forgets snapshots and refs, and deletes no file. It is refused if another ref points at one.
struct Expire {
  std::vector<SnapshotId> snapshots;
  std::vector<std::string> refs;
  bool erases = false;  // No metadata may go on quoting them, whatever history that costs.
};

// Gives the table a new definition and no rows, and keeps its history.
struct Replace {
  TableDefinition definition;
};

}  // namespace alter

using Alteration =
    std::variant<alter::AddColumn, alter::DropColumn, alter::ChangeColumn, alter::MergeColumns,
                 alter::SetIdentifiers, alter::ChangePartitioning, alter::SetSortOrder,
                 alter::SetProperties, alter::SetRef, alter::DropRef, alter::MoveBranch,
                 alter::Expire, alter::Replace, alter::SetClustering, alter::SetConstraint>;

}  // namespace tarn
