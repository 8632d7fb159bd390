// The history of a table's main branch: its snapshots, its schemas, and how two of them differ.
#pragma once

#include "tarn/table/table.h"

namespace tarn {

// The retained snapshots that the main branch descends from, oldest first.
std::vector<Version> MainVersions(const Table& table);

struct SchemaVersion {
  std::shared_ptr<const Schema> schema;
  std::optional<Version> first_use;  // Nothing if no retained snapshot has it.
};

// Those of these snapshots and the current one, oldest first. A long history is sampled, so
// a change that was undone within a hundredth of it can be missing.
std::vector<SchemaVersion> SchemaVersions(const Table& table);

struct ColumnChange {
  std::string kind;    // added, dropped, renamed, retyped, required or optional
  std::string column;  // Dotted, and by its later name.
  std::string before;  // A type, or for `renamed` a name.
  std::string after;
};

// Columns are matched by id, so one that was dropped and added again shows as both.
std::vector<ColumnChange> Diff(const Schema& from, const Schema& to);

}  // namespace tarn
