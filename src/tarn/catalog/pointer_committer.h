// Commits by writing a new metadata file for each table and then moving the pointers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tarn/catalog/commit_rules.h"
#include "tarn/iceberg/commit.h"

namespace tarn {

class PointerCommitter final : public iceberg::Committer {
 public:
  PointerCommitter(const Actor& actor, Author author) : actor_(actor), author_(author) {}

  iceberg::StoredMetadata Load(const TableName& name) override;
  std::vector<iceberg::StoredMetadata> Commit(
      std::span<const iceberg::TableCommit> commits) override;

  // The metadata that a commit would leave, after all its checks. It has no file.
  iceberg::StoredMetadata Preview(const iceberg::TableCommit& commit) const;

 private:
  struct Prepared {
    PointerSwap swap;
    iceberg::StoredMetadata next;
    std::vector<std::string> obsolete;  // Metadata files to delete once the commit is durable.
    std::string starts_tiering;         // The location, if the commit turns tiers on.
  };

  Prepared Prepare(const iceberg::TableCommit& commit) const;
  // False if another process moved a pointer first.
  bool TrySwap(std::span<const Prepared> prepared);
  bool HasLanded(const PointerSwap& swap);

  const Actor& actor_;
  Author author_;
};

}  // namespace tarn
