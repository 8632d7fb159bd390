// Commits by writing a new metadata file for each table and then moving the pointers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tarn/catalog/prepared_commit.h"
#include "tarn/iceberg/commit.h"

namespace tarn {

class PointerCommitter final : public iceberg::Committer {
 public:
  PointerCommitter(const Actor& actor, Author author) : actor_(actor), author_(author) {}

  iceberg::StoredMetadata Load(const TableName& name) override {
    return LoadForCommit(actor_, name);
  }
  std::vector<iceberg::StoredMetadata> Commit(
      std::span<const iceberg::TableCommit> commits) override;

 private:
  // False if another process moved a pointer first.
  bool TrySwap(std::span<const PreparedCommit> prepared);
  bool HasLanded(const PointerSwap& swap);

  const Actor& actor_;
  Author author_;
};

}  // namespace tarn
