#include "tarn/catalog/delta_tables.h"

#include "tarn/base/resources.h"
#include "tarn/base/text.h"
#include "tarn/catalog/commit_rules.h"
#include "tarn/catalog/file_records.h"
#include "tarn/catalog/locations.h"
#include "tarn/delta/commit.h"
#include "tarn/delta/log_cleanup.h"
#include "tarn/storage/location.h"
#include "tarn/table/commit_errors.h"
#include "tarn/table/tier.h"
#include "tarn/uniform/iceberg_view.h"
#include "tarn/uniform/views.h"

namespace tarn {
namespace {

using delta::DeltaTable;
using DeltaPtr = std::shared_ptr<const DeltaTable>;

std::shared_ptr<delta::Home> HomeOf(const Actor& actor, const Pointer& pointer,
                                    std::shared_ptr<delta::Log> log, const Properties& properties) {
  StorePtr store = StoreFor(actor, log->location(), properties);
  return std::make_shared<delta::Home>(
      pointer.name, std::move(log), std::move(store), actor.backend->clock, uniform::MakeViews(),
      pointer.registration.is_registered, pointer.registration.read_only);
}

Privilege PrivilegeFor(const DeltaTable& staged) {
  const delta::Actions& actions = staged.draft().actions();
  if (actions.info->operation == "RESTORE" ||
      actions.info->parameters.contains(delta::parameter::kRetainedFrom) ||
      ChangesRetention(staged.draft().base()->definition->properties, staged.properties()))
    return Privilege::kManage;
  const bool only_appends = !actions.adds.empty() && actions.removes.empty() && !actions.metadata &&
                            !actions.protocol && actions.domains.empty() &&
                            actions.transactions.empty();
  return only_appends ? Privilege::kInsert : Privilege::kModify;
}

void AuthorizeDelta(const Actor& actor, const DeltaTable& staged) {
  const TableName& name = staged.name();
  const delta::DefinitionPtr& before = staged.draft().base()->definition;
  if (!before) {
    actor.caller.Require(Privilege::kModify, Securable::Namespace(name.space));
    actor.pointers().RequireFreeName(name);
    CheckNewLocation(actor, name, staged.location());
  } else {
    const auto pointer = actor.pointers().Find(name);
    if (!pointer || pointer->metadata_file != staged.log().folder()) throw TableGone(name);
    actor.caller.Require(PrivilegeFor(staged), name);
  }
  const Properties old = before ? before->properties : Properties();
  CheckFolders(actor.caller, staged.location(), old, staged.properties());

  const TierPolicy::Mode tiering = TierPolicy::Of(staged.properties()).mode;
  if (tiering == TierPolicy::Of(old).mode) return;
  RequireTieringAcknowledged(staged.properties(), IsRemote(staged.location()));
  // No read of its files has been noted so far. If the commit then fails, this does no harm.
  if (TierPolicy::Of(old).mode == TierPolicy::kOff)
    FileRecords(actor).SetWatchedSince(staged.location(), actor.NowMs());
}

// Gives a new table its name, or takes its log back.
void Enter(const Actor& actor, const DeltaTable& staged) {
  const delta::Log& log = staged.log();
  const PointerSwap swap{.name = staged.name(),
                         .to = log.folder(),
                         .location = staged.location(),
                         .audit = actor.Entry("create-table", staged.name(), "version 0")};
  try {
    actor.pointers().Swap({&swap, 1});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCommitUnknown) log.store().TryDelete(log.CommitFile(0));
    throw;
  }
}

}  // namespace

bool DeltaTables::Holds(const TablePtr& table) {
  return dynamic_cast<const DeltaTable*>(table.get()) != nullptr;
}

std::optional<std::string> DeltaTables::FindLog(const StorePtr& store,
                                                const std::string& location) {
  const std::string folder = Canonical(location);
  if (folder.ends_with(".json") || folder.ends_with(".json.gz")) return std::nullopt;
  delta::Log log(store, IsDeltaLog(folder) ? ParentOf(folder) : folder);
  if (!log.LastCheckpoint() && store->List(log.folder()).empty()) return std::nullopt;
  log.Latest();
  return log.folder();
}

TablePtr DeltaTables::Open(const Pointer& pointer) const {
  const auto log = actor_.backend->logs.Of(FolderOf(pointer.metadata_file));
  delta::SnapshotPtr latest;
  try {
    latest = Reading(log->folder(), [&] { return log->Latest(); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    throw Corrupt("{}", error.what());
  }
  return std::make_shared<DeltaTable>(HomeOf(actor_, pointer, log, latest->definition->properties),
                                      latest);
}

TablePtr DeltaTables::New(const TableName& name, const std::string& location,
                          const TableDefinition& definition, const std::string& uuid) const {
  const auto log = std::make_shared<delta::Log>(actor_.backend->store, Canonical(location));
  return DeltaTable::New(HomeOf(actor_, {name}, log, definition.properties), definition, uuid);
}

TablePtr DeltaTables::Commit(const TablePtr& table, const std::stop_token& stop) const {
  const auto staged = std::static_pointer_cast<const DeltaTable>(table);
  const delta::Actions& actions = staged->draft().actions();
  if (!actions.info) return table;
  AuthorizeDelta(actor_, *staged);
  const bool is_new = staged->draft().version() == 0;
  DeltaPtr committed;
  try {
    auto& turns = actor_.backend->turns;
    const std::scoped_lock turn(turns[std::hash<std::string>()(staged->location()) % turns.size()]);
    committed = delta::Commit(staged, [&] {
      ThrowIfStopped(stop);
      if (actor_.lease != nullptr) actor_.lease->RequireHeld();
    });
    if (is_new) Enter(actor_, *staged);
    Afterwards([&] { committed->log().Remember(committed->draft().base()); });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCommitUnknown) staged->KeepFiles();
    throw;
  } catch (...) {
    staged->KeepFiles();
    throw;
  }
  staged->KeepFiles();

  const std::string log = committed->log().folder();
  const PointerSwap note{
      .name = staged->name(),
      .from = log,
      .to = log,
      .audit = actor_.Entry("commit", staged->name(),
                            fmt::format("{} of version {}", Lower(actions.info->operation),
                                        committed->state().version))};
  if (!is_new) Afterwards([&] { actor_.pointers().Swap({&note, 1}); });
  Afterwards([&] { delta::CheckpointIfDue(*committed); });
  if (!actions.erases()) {
    Afterwards([&] { uniform::UpdateViews(*committed); });
    return committed;
  }
  // The log goes last, so that an erasure that is cut off finds its traces again.
  uniform::UpdateViews(*committed);
  uniform::SweepViews(*committed);
  delta::EraseLogBefore(committed->log(), committed->state(), actor_.NowMs());
  return committed;
}

bool DeltaTables::HasLaterCommit(const Pointer& pointer, SnapshotId version) const {
  const delta::Log log(actor_.backend->store, FolderOf(pointer.metadata_file));
  return log.store().Stat(log.CommitFile(version + 1)).has_value();
}

void DeltaTables::UpdateViews(const Table& table) const {
  if (const auto* own = dynamic_cast<const DeltaTable*>(&table);
      own != nullptr && !own->home()->is_read_only)
    uniform::UpdateViews(*own);
}

bool DeltaTables::HasIcebergView(const Pointer& pointer) const {
  try {
    return uniform::HasIcebergView(static_cast<const DeltaTable&>(*Open(pointer)));
  } catch (const Error& error) {
    // One damaged table does not hide the others.
    if (error.kind() == ErrorKind::kUnavailable) throw;
    return false;
  }
}

std::optional<FoundTable> DeltaTables::IcebergView(Pointer pointer) const {
  const auto table = std::static_pointer_cast<const DeltaTable>(Open(pointer));
  if (!uniform::HasIcebergView(*table)) return std::nullopt;
  table->Head();
  const auto stopped = [&](const std::string& reason) {
    return Unsupported("the Iceberg view of {} has stopped: {}", pointer.name.ToString(), reason)
        .Hint("read it as a Delta table");
  };
  if (const std::string obstacle = uniform::IcebergObstacle(*table); !obstacle.empty())
    throw stopped(obstacle);
  if (pointer.registration.read_only &&
      (uniform::IcebergViewVersion(*table) < table->state().version ||
       !uniform::FindIcebergView(*table)))
    throw stopped("the table is read-only, until it is registered with --take-over");
  if (!pointer.registration.read_only) Afterwards([&] { uniform::UpdateViews(*table); });
  pointer.registration.read_only = true;
  return FoundTable{std::move(pointer), uniform::UpdateIcebergView(*table)};
}

}  // namespace tarn
