#include "tarn/catalog/catalog.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/locations.h"
#include "tarn/catalog/pointer_committer.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// Every file that the table's metadata reaches.
std::set<std::string> FilesOf(const Table& table) {
  std::set<std::string> files;
  const auto add = [&](const std::string& path) { files.insert(table.Locate(path)); };
  const auto graph = table.files();
  std::ranges::for_each(graph->Roots(), add);
  std::ranges::for_each(graph->Leftovers(), add);
  graph->Visit(IdsOf(table.versions()), {add, [&](const FilePtr& file, bool) { add(file->path); }},
               /*may_be_missing=*/true);
  return files;
}

// Where the Iceberg table of that metadata file was written, if it has been `moved` since.
std::string EarlierLocation(ObjectStore& store, const std::string& file, bool moved) {
  const auto metadata = iceberg::ReadMetadata(store, file).metadata;
  if (Canonical(metadata->location) == FolderOf(file)) return "";
  if (moved) return metadata->location;
  if (metadata->properties.contains(property::kMetadataPath)) return "";
  throw Invalid("the table in {} records its location as {}", FolderOf(file), metadata->location)
      .Hint("if it is a copy, register it with --moved");
}

}  // namespace

std::string FindTableAt(const StorePtr& store, const std::string& location) {
  if (auto log = DeltaTables::FindLog(store, location)) return *std::move(log);
  return iceberg::ReadMetadata(*store, iceberg::FindMetadataFile(*store, location)).file;
}

Catalog::Catalog(std::unique_ptr<PointerStore> pointers, std::string warehouse, StorePtr store,
                 std::shared_ptr<Clock> clock)
    : actor_{std::make_shared<Backend>(std::move(pointers), std::move(warehouse), std::move(store),
                                       std::move(clock)),
             Caller::Local()} {}

Catalog Catalog::As(Caller caller) const {
  Catalog other = *this;
  other.actor_.caller = std::move(caller);
  return other;
}

std::optional<FoundTable> Catalog::FindMetadata(const TableName& name) const {
  if (!caller().HasAny(name)) return std::nullopt;
  if (auto found = actor_.backend->metadata.Find(name)) return found;
  const auto pointer = names().Find(name);
  return pointer && pointer->is_delta() ? DeltaTables(actor_).IcebergView(*pointer) : std::nullopt;
}

bool Catalog::IsIcebergToEngines(const Pointer& pointer) const {
  return !pointer.is_delta() || DeltaTables(actor_).HasIcebergView(pointer);
}

TablePtr Catalog::AsIceberg(FoundTable found) const {
  const Registration& registration = found.pointer.registration;
  const std::string location = found.location();
  StorePtr store = StoreFor(actor_, location, found.stored.metadata->properties);
  if (found.is_moved()) store = Relocated(store, registration.recorded_location, location);
  auto home = std::make_shared<iceberg::Home>(found.pointer.name, location, store,
                                              actor_.backend->clock, registration);
  return std::make_shared<iceberg::IcebergTable>(std::move(home), std::move(found.stored));
}

TablePtr Catalog::FindTable(const TableName& name) const {
  if (!caller().HasAny(name)) return nullptr;
  if (auto found = actor_.backend->metadata.Find(name)) return AsIceberg(*std::move(found));
  const auto pointer = names().Find(name);
  return pointer && pointer->is_delta() ? DeltaTables(actor_).Open(*pointer) : nullptr;
}

TablePtr Catalog::LoadTable(const TableName& name) const {
  caller().RequireAny(name);
  if (TablePtr table = FindTable(name)) return table;
  if (names().Find(name)) throw Invalid("{} is a view, not a table", name.ToString());
  std::vector<std::string> others;
  for (const std::string& space : names().Namespaces()) {
    for (const Pointer& pointer : names().List(space)) others.push_back(pointer.name.ToString());
  }
  const Error missing = NotFound("table {} does not exist", name.ToString());
  if (others.empty())
    throw missing.Hint("the warehouse {} has no tables yet", actor_.backend->warehouse);
  throw missing.Hint("did you mean {}?", Nearest(name.ToString(), others));
}

std::string Catalog::DefaultLocation(const TableName& name, const std::string& uuid) const {
  return tarn::DefaultLocation(*actor_.backend, name, uuid);
}

TablePtr Catalog::NewTable(const TableName& name, const TableDefinition& definition) const {
  caller().Require(Privilege::kModify, Securable::Namespace(name.space));
  CheckNewName(name);
  const TableName stored{names().FindNamespace(name.space).value_or(name.space), name.name};
  const std::string uuid = NewUuid();
  const std::string location =
      definition.location.empty() ? DefaultLocation(stored, uuid) : Absolute(definition.location);
  CheckNewLocation(actor_, stored, location);
  CheckFolders(caller(), {location}, definition.properties);
  const StorePtr store = StoreFor(actor_, location, definition.properties);
  if (!definition.location.empty() && !(store->List(location + "/metadata").empty() &&
                                        store->List(location + "/_delta_log").empty())) {
    throw Invalid("the location {} already holds a table", location)
        .Hint("add that table with `tarn register`, or choose an empty folder");
  }
  if (GetText(definition.properties, property::kTableType, "") == "delta")
    return DeltaTables(actor_).New(stored, location, definition, uuid);
  return std::make_shared<iceberg::IcebergTable>(
      std::make_shared<iceberg::Home>(stored, location, store, actor_.backend->clock), definition,
      uuid);
}

std::vector<TablePtr> Catalog::Commit(std::span<const TablePtr> tables,
                                      const std::stop_token& stop) const {
  if (const auto alone = std::ranges::find_if(tables, DeltaTables::Holds); alone != tables.end()) {
    if (tables.size() == 1) return {DeltaTables(actor_).Commit(*alone, stop)};
    throw Unsupported("cannot commit to {} together with another table: its log is its own",
                      (*alone)->name().ToString())
        .Hint("nothing was changed; give each Delta table a transaction of its own");
  }
  PointerCommitter committer(actor_, Author::kTarn);
  return iceberg::Commit(committer, tables, stop);
}

std::vector<iceberg::StoredMetadata> Catalog::CommitForEngine(
    std::span<const iceberg::TableCommit> commits) const {
  return PointerCommitter(actor_, Author::kEngine).Commit(commits);
}

iceberg::StoredMetadata Catalog::PreviewForEngine(const iceberg::TableCommit& commit) const {
  return PointerCommitter(actor_, Author::kEngine).Preview(commit);
}

void Catalog::NoteReads(const FoundTable& table, std::vector<std::string> paths) const {
  const TierPolicy policy =
      TierPolicy::Of(table.pointer.is_delta() ? LoadTable(table.pointer.name)->properties()
                                              : table.stored.metadata->properties);
  if (policy.mode == TierPolicy::kOff) return;
  std::erase_if(paths, [](const std::string& path) { return !MayHaveTier(path); });
  for (std::string& path : paths) path = Canonical(path);
  files().NoteReads(table.location(), paths, actor_.NowMs(), policy.resolution_ms());
}

Pointer Catalog::Register(const TableName& name, const std::string& location,
                          RegisterOptions options) const {
  caller().RequireAdministrator("register a table");
  CheckNewName(name);
  CheckNewNamespace(name.space);
  const StorePtr& store = actor_.backend->store;
  const std::string file = options.revives ? iceberg::FindMetadataFile(*store, location)
                                           : FindTableAt(store, Absolute(location));
  const std::string folder = FolderOf(file);
  // The paths in a Delta log are relative, so a copy is a table like any other.
  const std::string recorded = IsDeltaLog(file) ? "" : EarlierLocation(*store, file, options.moved);
  if (IsDeltaLog(file)) DeltaTables(actor_).Open({name, file})->Head();
  PointerSwap swap{.name = name,
                   .to = file,
                   .location = folder,
                   .may_overlap_dropped = options.revives,
                   .registration = {{!options.take_over, recorded}}};
  if (const auto old = names().Find(name);
      old && !old->is_view && old->is_delta() == IsDeltaLog(file) &&
      (options.overwrites || FolderOf(old->metadata_file) == folder)) {
    swap.name = old->name;
    swap.from = old->metadata_file;
    // Once Tarn owns the table, its own pointer is the truth.
    if (!old->registration.read_only && !options.overwrites) {
      throw Error(ErrorKind::kAlreadyExists, "table {} already exists", swap.name.ToString());
    }
  } else {
    actor_.pointers().RequireFreeLocation(folder, {.with_dropped = options.revives});
    names().CreateNamespace(name.space, {});
    swap.name.space = names().RequireNamespace(name.space);
  }
  swap.audit = actor_.Entry("register-table", swap.name, file);
  actor_.pointers().Swap({&swap, 1});
  return {swap.name, file, false, *swap.registration};
}

void Catalog::DropTable(const TableName& name, bool purge) const {
  caller().Require(Privilege::kManage, name);
  auto pointer = names().Find(name);
  // A Delta table can be forgotten without its log being read, which may be damaged or gone.
  const TablePtr table = pointer && pointer->is_delta() && !purge ? nullptr : LoadTable(name);
  if (!pointer) throw Conflict("{} has changed since it was read", name.ToString());
  const bool is_foreign = pointer->registration.read_only;
  if (purge && pointer->is_delta() && !is_foreign) table->RequireWritable();
  if (purge && (is_foreign || !GetFlag(table->properties(), property::kGcEnabled, true))) {
    throw Error(ErrorKind::kDenied, "cannot purge {}: {}", table->name().ToString(),
                is_foreign ? "it is read-only" : "its property gc.enabled is false")
        .Hint("drop it without PURGE, which leaves its files");
  }
  ObjectStore& store = *actor_.backend->store;
  std::set<std::string> files = purge ? FilesOf(*table) : std::set<std::string>();
  if (const std::string uuid = purge ? Split(table->id(), ' ')[0] : "";
      !uuid.empty() && table->location().ends_with(uuid)) {
    // A folder that is named for the table holds nothing else, so leftovers go too.
    for (ObjectInfo& file : store.List(table->location())) files.insert(std::move(file.location));
  }
  // A table that another catalog owns is only forgotten, so that it can be registered again.
  using enum Names::Removal;
  names().Remove(*pointer, purge ? kPurge : is_foreign ? kUnregister : kDrop);
  actor_.backend->logs.Forget(FolderOf(pointer->metadata_file));
  if (!purge) return;
  std::erase_if(files, [&](const std::string& file) {
    return !IsSafelyWithin(file, {&table->location(), 1});
  });
  const std::vector doomed(files.begin(), files.end());
  store.DeleteAll(doomed);
  this->files().Forget(doomed);
}

void Catalog::RequireOwnFiles(const Table& table, std::span<const std::string> locations) const {
  if (locations.empty()) return;
  for (const Pointer& pointer : actor_.pointers().Tables()) {
    std::optional<FoundTable> other;
    try {
      if (pointer.name != table.name()) other = actor_.backend->metadata.Find(pointer.name);
    } catch (const Error& error) {
      // One damaged table does not stop the upkeep of all others.
      if (error.kind() == ErrorKind::kUnavailable) throw;
    }
    if (!other) continue;
    for (const std::string& folder :
         OwnFolders(other->location(), other->stored.metadata->properties)) {
      if (!IsWithin(folder, table.location()) && !IsWithin(table.location(), folder)) continue;
      const auto shared = std::ranges::find_if(
          locations, [&](const std::string& location) { return IsWithin(location, folder); });
      if (shared == locations.end()) continue;
      throw Error(ErrorKind::kDenied, "deleted nothing: {} lies in {}, where {} keeps files",
                  *shared, folder,
                  caller().HasAny(pointer.name) ? pointer.name.ToString() : "another table")
          .Hint("each table needs folders of its own");
    }
  }
}

}  // namespace tarn
