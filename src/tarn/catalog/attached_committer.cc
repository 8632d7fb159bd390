#include "tarn/catalog/attached_committer.h"

#include <algorithm>

#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

// The commit as another catalog needs it. Java's takes no placeholder for an id. And it drops a ref
// that has moved to an expired snapshot, where Tarn's refuses the expiry.
iceberg::TableCommit ForAnotherCatalog(iceberg::TableCommit commit,
                                       const iceberg::TableMetadata* base, Author author) {
  using iceberg::Requirement;
  iceberg::Draft draft(base);
  bool expires = false;
  for (iceberg::Update& update : commit.updates) {
    expires |= std::holds_alternative<iceberg::update::RemoveSnapshots>(update);
    draft.Apply(update, 0);
    update = draft.LastResolved();
  }
  if (base == nullptr) return commit;
  // An engine's privileges were checked against this state, whatever it has asserted itself.
  if (author == Author::kEngine) {
    for (const Requirement& implied : iceberg::RequirementsFor(base, commit.updates)) {
      if (implied.kind == Requirement::kTableUuid || implied.kind == Requirement::kRefSnapshotId)
        commit.requirements.push_back(implied);
    }
  }
  if (!expires) return commit;
  for (const auto& [name, ref] : base->refs)
    commit.requirements.push_back({Requirement::kRefSnapshotId, name, ref.snapshot});
  return commit;
}

bool Shows(const iceberg::StoredMetadata& now, const iceberg::TableCommit& commit,
           const std::string& file) {
  return HasVersion(now, file) ||
         std::ranges::any_of(commit.updates, [&](const iceberg::Update& update) {
           const auto* add = std::get_if<iceberg::update::AddSnapshot>(&update);
           const iceberg::Snapshot* found =
               add != nullptr ? now.metadata->FindSnapshot(add->snapshot->id) : nullptr;
           return found != nullptr && found->manifest_list == add->snapshot->manifest_list;
         });
}

}  // namespace

std::optional<iceberg::StoredMetadata> AttachedCommitter::LookAfter(const TableName& name,
                                                                    const std::exception& failure) {
  try {
    return catalog_->Find(name).transform([](const FoundTable& table) { return table.stored; });
  } catch (const std::exception&) {
    throw UnknownOutcome(name, failure);
  }
}

iceberg::StoredMetadata AttachedCommitter::Send(const iceberg::TableCommit& commit,
                                                const PreparedCommit& prepared) {
  try {
    return catalog_->Commit(ForAnotherCatalog(commit, prepared.base.get(), author_),
                            prepared.swap.from, prepared.next);
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    const ErrorKind kind = error != nullptr ? error->kind() : ErrorKind::kCommitUnknown;
    // A proxy that sends a request again makes a commit conflict with itself.
    if (kind != ErrorKind::kCommitUnknown && kind != ErrorKind::kConflict &&
        kind != ErrorKind::kAlreadyExists && kind != ErrorKind::kInvalidInput)
      throw;
    const auto now = LookAfter(commit.name, failure);
    if (now && Shows(*now, commit, prepared.next.file)) return *now;
    if (kind == ErrorKind::kCommitUnknown) throw UnknownOutcome(commit.name, failure);
    // Some catalogs call it a bad request when a commit to another branch took the sequence number.
    if (now && prepared.base && now->metadata->last_sequence > prepared.base->last_sequence)
      throw Conflict("{}", failure.what());
    throw;
  }
}

std::vector<iceberg::StoredMetadata> AttachedCommitter::Commit(
    std::span<const iceberg::TableCommit> commits) {
  const iceberg::TableCommit& commit = commits.front();
  std::optional<PreparedCommit> prepared;
  try {
    prepared = PrepareCommit(actor_, author_, commit);
  } catch (const Error& error) {
    // An engine that sends its commit again takes a refusal as leave to delete its files.
    if (error.kind() != ErrorKind::kConflict || author_ != Author::kEngine) throw;
    if (const auto now = LookAfter(commit.name, error); now && Shows(*now, commit, ""))
      return {*now};
    throw;
  }
  prepared->WatchReads(actor_);
  PendingFiles files(actor_.backend->store);
  if (catalog_->takes_files()) files.Put(prepared->next.file, *prepared->next.json);
  files.Settle();
  if (actor_.lease != nullptr) actor_.lease->RequireHeld();
  iceberg::StoredMetadata stored;
  try {
    stored = Send(commit, *prepared);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCommitUnknown) files.Keep();
    throw;
  }
  files.Keep();
  if (catalog_->takes_files()) {
    for (const std::string& file : prepared->obsolete) actor_.backend->store->TryDelete(file);
  }
  Afterwards([&] { actor_.Do(prepared->swap.audit, [] {}); });
  return {std::move(stored)};
}

}  // namespace tarn
