// Commits staged tables optimistically, through whatever catalog holds them.
#pragma once

#include <span>
#include <stop_token>

#include "tarn/base/error.h"
#include "tarn/iceberg/requirements.h"
#include "tarn/table/table.h"

namespace tarn::iceberg {

// What the catalog knows about a table that came from elsewhere.
struct Provenance {
  bool read_only = false;
  std::string recorded_location;  // Where a moved table was written; empty if it was not moved.
  bool is_registered = false;
  std::string catalog;  // The attached one that keeps it, if any.
  int64_t deletion_delay_ms = 0;
  bool has_lent_keys = false;  // Its files are read with keys from that catalog.

  bool is_attached() const { return !catalog.empty(); }
};

// As Table::id.
std::string TableId(const TableMetadata& table, const std::string& location,
                    const Provenance& provenance);

class Committer {
 public:
  virtual ~Committer() = default;

  // Throws kNotFound if there is no such table.
  virtual StoredMetadata Load(const TableName& name) = 0;

  // Commits all or none, and returns the new metadata of each. Throws kConflict if a requirement
  // fails, and kCommitUnknown if it has looked and cannot tell whether the commit happened. Any
  // other tarn::Error is a definite refusal too.
  virtual std::vector<StoredMetadata> Commit(std::span<const TableCommit> commits) = 0;
};

inline Error ReadOnlyCatalog(const std::string& catalog) {
  return Error(ErrorKind::kDenied, "the catalog {} is read-only", catalog)
      .Hint("attach it again with --writable --replace");
}

inline Error ReadOnly(const TableName& name, const Provenance& provenance) {
  if (provenance.is_attached()) return ReadOnlyCatalog(provenance.catalog);
  return Error(ErrorKind::kDenied,
               "{} is read-only: it is registered, and another catalog may own it", name.ToString())
      .Hint("once nothing else commits to it, run `tarn register` again with --take-over");
}

// When another commit came first, the staged steps are checked against it and tried again. Their
// files are kept unless the commit was definitely refused. Returns the tables as committed.
std::vector<TablePtr> Commit(Committer& committer, std::span<const TablePtr> tables,
                             const std::stop_token& stop);

}  // namespace tarn::iceberg
