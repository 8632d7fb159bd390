#include "tarn/iceberg/commit.h"

#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/storage/location.h"

namespace tarn::iceberg {
namespace {

using Staged = std::vector<std::shared_ptr<const IcebergTable>>;

std::vector<TablePtr> Attempt(Committer& committer, const Staged& tables) {
  std::vector<TableCommit> commits;
  commits.reserve(tables.size());
  for (const auto& table : tables) commits.push_back(table->ToCommit());
  const auto keep_files = [&] {
    for (const auto& table : tables) table->KeepFiles();
  };
  std::vector<StoredMetadata> stored;
  try {
    stored = committer.Commit(commits);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCommitUnknown) keep_files();
    throw;
  } catch (...) {
    keep_files();
    throw;
  }
  keep_files();
  std::vector<TablePtr> committed;
  committed.reserve(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    committed.push_back(std::make_shared<IcebergTable>(tables[i]->home(), std::move(stored[i])));
  }
  return committed;
}

}  // namespace

// A copy of a table has the same UUID, and version 1 may have none.
std::string TableId(const TableMetadata& table, const std::string& location,
                    const Provenance& provenance) {
  return provenance.is_registered || table.uuid.empty() ? table.uuid + " " + Canonical(location)
                                                        : table.uuid;
}

std::vector<TablePtr> Commit(Committer& committer, std::span<const TablePtr> tables,
                             const std::stop_token& stop) {
  if (tables.empty()) return {};
  Staged staged;
  for (const TablePtr& table : tables)
    staged.push_back(std::static_pointer_cast<const IcebergTable>(table));
  // A retry costs only metadata, and giving up would waste the data files.
  const int64_t retries = GetNumber(tables[0]->properties(), property::kCommitRetries, 200);
  for (int64_t attempt = 0;; ++attempt) {
    ThrowIfStopped(stop);
    try {
      return Attempt(committer, staged);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict) throw;
      if (attempt >= retries) {
        throw error.Hint(
            "other writers kept getting ahead; run it again, or raise the table property '{}'",
            property::kCommitRetries);
      }
    }
    const int64_t longest_ms = int64_t{8} << std::min<int64_t>(attempt, 5);
    staged[0]->home()->clock->Sleep(std::chrono::milliseconds(RandomPositive() % longest_ms));
    for (auto& table : staged) {
      if (table->base().metadata) table = table->Rebase(committer.Load(table->name()));
    }
  }
}

}  // namespace tarn::iceberg
