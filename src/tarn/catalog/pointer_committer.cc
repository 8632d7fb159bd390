#include "tarn/catalog/pointer_committer.h"

#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/storage/pending_files.h"
#include "tarn/table/commit_errors.h"

namespace tarn {
namespace {

std::vector<std::unique_lock<std::recursive_mutex>> TakeTurns(
    Backend& backend, std::span<const iceberg::TableCommit> commits) {
  std::set<size_t> ordered;
  for (const iceberg::TableCommit& commit : commits)
    ordered.insert(std::hash<std::string>()(Lower(commit.name.ToString())) % backend.turns.size());
  std::vector<std::unique_lock<std::recursive_mutex>> locks;
  locks.reserve(ordered.size());
  for (const size_t turn : ordered) locks.emplace_back(backend.turns[turn]);
  return locks;
}

}  // namespace

bool PointerCommitter::HasLanded(const PointerSwap& swap) {
  try {
    return HasVersion(Load(swap.name), swap.to);
  } catch (const std::exception&) {
    return false;
  }
}

bool PointerCommitter::TrySwap(std::span<const PreparedCommit> prepared) {
  PendingFiles files(actor_.backend->store);
  std::vector<PointerSwap> swaps;
  for (const PreparedCommit& table : prepared) {
    files.Put(table.next.file, *table.next.json);
    swaps.push_back(table.swap);
  }
  files.Settle();
  try {
    const auto swap = [&] { actor_.pointers().Swap(swaps); };
    actor_.lease != nullptr ? actor_.lease->Guard(swap) : swap();
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr && error->kind() == ErrorKind::kConflict) return false;
    if (error != nullptr && error->kind() != ErrorKind::kCommitUnknown) throw;
    files.Keep();
    // The pointers move together, so one that has moved proves it for all.
    if (!HasLanded(swaps[0])) throw UnknownOutcome(swaps[0].name, failure);
  }
  files.Keep();
  return true;
}

std::vector<iceberg::StoredMetadata> PointerCommitter::Commit(
    std::span<const iceberg::TableCommit> commits) {
  Backend& backend = *actor_.backend;
  const auto turns = TakeTurns(backend, commits);
  std::vector<PreparedCommit> prepared;
  // An engine's requirements may still hold for what another process has committed meanwhile.
  for (int attempts = author_ == Author::kEngine ? 5 : 1; prepared.empty() || !TrySwap(prepared);) {
    if (attempts-- == 0) throw ChangedSinceRead(commits[0].name);
    prepared.clear();
    for (const iceberg::TableCommit& commit : commits)
      prepared.push_back(PrepareCommit(actor_, author_, commit));
    for (const PreparedCommit& table : prepared) table.WatchReads(actor_);
  }
  std::vector<iceberg::StoredMetadata> stored;
  for (const PreparedCommit& table : prepared) {
    for (const std::string& file : table.obsolete) backend.store->TryDelete(file);
    backend.metadata.Remember(table.swap.name, table.next);
    stored.push_back(table.next);
  }
  return stored;
}

}  // namespace tarn
