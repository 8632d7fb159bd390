#include "tarn/catalog/pointer_committer.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/delta_tables.h"
#include "tarn/catalog/file_records.h"
#include "tarn/catalog/optimizer_store.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

// Cuts the metadata log to its length, and returns the files that may then be deleted.
std::vector<std::string> TrimLog(iceberg::TableMetadata& table, const std::string& location) {
  auto& log = table.metadata_log;
  const int64_t kept =
      std::max<int64_t>(1, GetNumber(table.properties, property::kPreviousVersions, 100));
  const auto dropped = std::span(log).first(std::max<int64_t>(0, std::ssize(log) - kept));
  std::vector<std::string> obsolete;
  if (GetFlag(table.properties, property::kDeleteAfterCommit, false) &&
      GetFlag(table.properties, property::kGcEnabled, true)) {
    for (const auto& entry : dropped) {
      if (IsWithin(entry.file, location)) obsolete.push_back(entry.file);
    }
  }
  log.erase(log.begin(), log.begin() + std::ssize(dropped));
  return obsolete;
}

bool IsPaused(const Actor& actor, const FoundTable& table) {
  const std::string id =
      iceberg::TableId(*table.stored.metadata, table.location(), table.pointer.registration);
  return OptimizerStore(actor).FindPause(Scope::OfTable(table.pointer.name, id)).has_value();
}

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

iceberg::StoredMetadata PointerCommitter::Load(const TableName& name) {
  auto found = actor_.backend->metadata.Find(name);
  if (!found)
    throw NotFound("table {} does not exist any more: it was dropped or renamed", name.ToString());
  return std::move(found->stored);
}

PointerCommitter::Prepared PointerCommitter::Prepare(const iceberg::TableCommit& commit) const {
  actor_.caller.RequireAny(commit.name);
  const auto found = actor_.backend->metadata.Find(commit.name);
  if (const auto pointer = found ? std::nullopt : actor_.pointers().Find(commit.name);
      pointer && pointer->is_delta() && !commit.creates())
    throw OnlyAView(commit.name);
  const iceberg::StoredMetadata current = found ? found->stored : iceberg::StoredMetadata();
  if (found && found->pointer.registration.read_only) throw iceberg::ReadOnly(commit.name);
  iceberg::CheckRequirements(commit, current.metadata.get());
  iceberg::Draft draft(current.metadata.get());
  const int64_t now = actor_.NowMs();
  for (const iceberg::Update& update : commit.updates) draft.Apply(update, now);
  if (std::ranges::any_of(commit.updates, [](const iceberg::Update& update) {
        return std::holds_alternative<iceberg::update::RemoveSnapshots>(update);
      }))
    draft.RequireRefsHold();
  if (author_ == Author::kEngine) draft.Validate();
  Authorize(actor_, author_, commit, found ? &*found : nullptr, draft.metadata());

  auto next = std::make_shared<iceberg::TableMetadata>(draft.metadata());
  next->last_updated_ms = std::max(next->last_updated_ms, now);
  if (next->uuid.empty()) next->uuid = NewUuid();
  if (found) next->metadata_log.push_back({current.metadata->last_updated_ms, current.file});
  const std::string location = found && found->is_moved() ? found->location() : next->location;
  std::vector<std::string> obsolete = TrimLog(*next, location);
  if (!obsolete.empty() && IsPaused(actor_, *found)) obsolete.clear();
  const TierPolicy::Mode tiering = TierPolicy::Of(next->properties).mode;
  const TierPolicy::Mode old_tiering =
      found ? TierPolicy::Of(current.metadata->properties).mode : TierPolicy::kOff;
  if (tiering != old_tiering) RequireTieringAcknowledged(next->properties, IsRemote(location));
  const TableName& name = found ? found->pointer.name : commit.name;
  const std::string file = iceberg::MetadataFolder(next->properties, location) + "/" +
                           iceberg::NextMetadataName(current.file);
  return {{.name = name,
           .from = current.file,
           .to = file,
           .location = found && found->location() == location ? "" : location,
           .may_overlap_dropped = true,
           .audit = actor_.Entry(found ? "commit" : "create-table", name, Describe(commit))},
          {next, file, std::make_shared<std::string>(iceberg::ToJsonText(*next))},
          std::move(obsolete),
          tiering != TierPolicy::kOff && old_tiering == TierPolicy::kOff ? location : ""};
}

iceberg::StoredMetadata PointerCommitter::Preview(const iceberg::TableCommit& commit) const {
  iceberg::StoredMetadata next = Prepare(commit).next;
  next.file.clear();
  return next;
}

bool PointerCommitter::HasLanded(const PointerSwap& swap) {
  try {
    const iceberg::StoredMetadata current = Load(swap.name);
    return current.file == swap.to || std::ranges::contains(current.metadata->metadata_log, swap.to,
                                                            &iceberg::MetadataLogEntry::file);
  } catch (const std::exception&) {
    return false;
  }
}

bool PointerCommitter::TrySwap(std::span<const Prepared> prepared) {
  PendingFiles files(actor_.backend->store);
  std::vector<PointerSwap> swaps;
  for (const Prepared& table : prepared) {
    files.Put(table.next.file, *table.next.json);
    swaps.push_back(table.swap);
  }
  files.Settle();
  try {
    actor_.pointers().Swap(swaps);
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr && error->kind() == ErrorKind::kConflict) return false;
    if (error != nullptr && error->kind() != ErrorKind::kCommitUnknown) throw;
    files.Keep();
    // The pointers move together, so one that has moved proves it for all.
    if (!HasLanded(swaps[0])) {
      throw Error(ErrorKind::kCommitUnknown,
                  "it is not known whether the commit to {} happened: {}", swaps[0].name.ToString(),
                  failure.what())
          .Hint("its files were kept; look at the table's snapshots before you run it again");
    }
  }
  files.Keep();
  return true;
}

std::vector<iceberg::StoredMetadata> PointerCommitter::Commit(
    std::span<const iceberg::TableCommit> commits) {
  Backend& backend = *actor_.backend;
  const auto turns = TakeTurns(backend, commits);
  std::vector<Prepared> prepared;
  // An engine's requirements may still hold for what another process has committed meanwhile.
  for (int attempts = author_ == Author::kEngine ? 5 : 1; prepared.empty() || !TrySwap(prepared);) {
    if (attempts-- == 0)
      throw Conflict("{} has changed since it was read", commits[0].name.ToString());
    prepared.clear();
    for (const iceberg::TableCommit& commit : commits) prepared.push_back(Prepare(commit));
    // No read of its files has been noted so far. If the commit then fails, this does no harm.
    for (const Prepared& table : prepared) {
      if (!table.starts_tiering.empty())
        FileRecords(actor_).SetWatchedSince(table.starts_tiering, actor_.NowMs());
    }
  }
  std::vector<iceberg::StoredMetadata> stored;
  for (const Prepared& table : prepared) {
    for (const std::string& file : table.obsolete) backend.store->TryDelete(file);
    backend.metadata.Remember(table.swap.name, table.next);
    stored.push_back(table.next);
  }
  return stored;
}

}  // namespace tarn
