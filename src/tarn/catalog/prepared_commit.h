// A commit that has passed all checks against the table as it is now, and has yet to be made.
#pragma once

#include "tarn/catalog/commit_rules.h"

namespace tarn {

struct PreparedCommit {
  // Call before the commit. No read of the table's files has been noted so far, and if the commit
  // then fails, this does no harm.
  void WatchReads(const Actor& actor) const;

  PointerSwap swap;
  iceberg::StoredMetadata next;
  std::vector<std::string> obsolete;  // Metadata files to delete once the commit is durable.
  std::string starts_tiering;         // The location, if the commit turns tiers on.
  std::shared_ptr<const iceberg::TableMetadata> base;  // Null for a new table.
};

// It changes nothing.
PreparedCommit PrepareCommit(const Actor& actor, Author author, const iceberg::TableCommit& commit);

// As iceberg::Committer::Load.
iceberg::StoredMetadata LoadForCommit(const Actor& actor, const TableName& name);

// Whether `file` is the table's metadata, or was.
bool HasVersion(const iceberg::StoredMetadata& table, const std::string& file);

Error UnknownOutcome(const TableName& name, const std::exception& failure);

}  // namespace tarn
