// Commits one table to the attached catalog that keeps it, under Tarn's own rules.
#pragma once

#include "tarn/catalog/attachments.h"
#include "tarn/catalog/prepared_commit.h"

namespace tarn {

class AttachedCommitter final : public iceberg::Committer {
 public:
  AttachedCommitter(const Actor& actor, Author author, AttachedPtr catalog)
      : actor_(actor), author_(author), catalog_(std::move(catalog)) {}

  iceberg::StoredMetadata Load(const TableName& name) override {
    return LoadForCommit(actor_, name);
  }
  std::vector<iceberg::StoredMetadata> Commit(
      std::span<const iceberg::TableCommit> commits) override;

 private:
  iceberg::StoredMetadata Send(const iceberg::TableCommit& commit, const PreparedCommit& prepared);
  // The table as it is after `failure`. Throws kCommitUnknown if that cannot be told.
  std::optional<iceberg::StoredMetadata> LookAfter(const TableName& name,
                                                   const std::exception& failure);

  const Actor& actor_;
  Author author_;
  AttachedPtr catalog_;
};

}  // namespace tarn
