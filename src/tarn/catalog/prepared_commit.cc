#include "tarn/catalog/prepared_commit.h"

#include <algorithm>

#include "tarn/catalog/attachments.h"
#include "tarn/catalog/delta_tables.h"
#include "tarn/catalog/file_records.h"
#include "tarn/catalog/optimizer_store.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"
#include "tarn/table/commit_errors.h"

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

}  // namespace

void PreparedCommit::WatchReads(const Actor& actor) const {
  if (!starts_tiering.empty()) FileRecords(actor).SetWatchedSince(starts_tiering, actor.NowMs());
}

PreparedCommit PrepareCommit(const Actor& actor, Author author,
                             const iceberg::TableCommit& commit) {
  actor.caller.RequireAny(commit.name);
  const auto found = FindIceberg(actor, commit.name);
  if (const auto pointer = found ? std::nullopt : actor.pointers().Find(commit.name);
      pointer && pointer->is_delta() && !commit.creates())
    throw OnlyAView(commit.name);
  const iceberg::StoredMetadata current = found ? found->stored : iceberg::StoredMetadata();
  if (found && found->pointer.registration.read_only)
    throw iceberg::ReadOnly(commit.name, found->pointer.registration);
  iceberg::CheckRequirements(commit, current.metadata.get());
  iceberg::Draft draft(current.metadata.get());
  const int64_t now = actor.NowMs();
  for (const iceberg::Update& update : commit.updates) draft.Apply(update, now);
  if (std::ranges::any_of(commit.updates, [](const iceberg::Update& update) {
        return std::holds_alternative<iceberg::update::RemoveSnapshots>(update);
      }))
    draft.RequireRefsHold();
  if (author == Author::kEngine) draft.Validate();
  Authorize(actor, author, commit, found ? &*found : nullptr, draft.metadata());

  auto next = std::make_shared<iceberg::TableMetadata>(draft.metadata());
  next->last_updated_ms = std::max(next->last_updated_ms, now);
  if (next->uuid.empty()) next->uuid = NewUuid();
  if (found) next->metadata_log.push_back({current.metadata->last_updated_ms, current.file});
  const std::string location = found && found->is_moved() ? found->location() : next->location;
  std::vector<std::string> obsolete = TrimLog(*next, location);
  if (!obsolete.empty() && IsPaused(actor, *found)) obsolete.clear();
  const TierPolicy::Mode tiering = TierPolicy::Of(next->properties).mode;
  const TierPolicy::Mode old_tiering =
      found ? TierPolicy::Of(current.metadata->properties).mode : TierPolicy::kOff;
  if (tiering != old_tiering) RequireTieringAcknowledged(next->properties, IsRemote(location));
  const TableName& name = found ? found->pointer.name : commit.name;
  const std::string file = iceberg::MetadataFolder(next->properties, location) + "/" +
                           iceberg::NextMetadataName(current.file);
  return {
      PointerSwap{.name = name,
                  .from = current.file,
                  .to = file,
                  .location = found && found->location() == location ? "" : location,
                  .may_overlap_dropped = true,
                  .audit = actor.Entry(found ? "commit" : "create-table", name, Describe(commit))},
      iceberg::StoredMetadata{next, file,
                              std::make_shared<std::string>(iceberg::ToJsonText(*next))},
      std::move(obsolete),
      tiering != TierPolicy::kOff && old_tiering == TierPolicy::kOff ? location : "",
      current.metadata};
}

iceberg::StoredMetadata LoadForCommit(const Actor& actor, const TableName& name) {
  auto found = FindIceberg(actor, name);
  if (!found) throw TableGone(name);
  return std::move(found->stored);
}

bool HasVersion(const iceberg::StoredMetadata& table, const std::string& file) {
  return table.file == file || std::ranges::contains(table.metadata->metadata_log, file,
                                                     &iceberg::MetadataLogEntry::file);
}

Error UnknownOutcome(const TableName& name, const std::exception& failure) {
  return Error(ErrorKind::kCommitUnknown, "it is not known whether the commit to {} happened: {}",
               name.ToString(), failure.what())
      .Hint("its files were kept; look at the table's snapshots before you run it again");
}

}  // namespace tarn
