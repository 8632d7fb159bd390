#include "tarn/catalog/catalog.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/attached_committer.h"
#include "tarn/catalog/pointer_committer.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"
#include "tarn/table/commit_errors.h"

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

template <typename Commit>
auto Observed(const Actor& actor, Author author, const Commit& commit) {
  const Stopwatch watch;
  const auto observe = [&](const char* outcome) {
    actor.backend->observe_commit({author == Author::kEngine, outcome, watch.Seconds()});
  };
  try {
    auto committed = commit();
    observe("succeeded");
    return committed;
  } catch (const Error& error) {
    observe(error.kind() == ErrorKind::kConflict ? "conflicted" : "failed");
    throw;
  }
}

}  // namespace

std::string FindTableAt(const StorePtr& store, const std::string& location) {
  if (auto log = DeltaTables::FindLog(store, location)) return *std::move(log);
  return iceberg::ReadMetadata(*store, iceberg::FindMetadataFile(*store, location)).file;
}

Catalog::Catalog(std::unique_ptr<PointerStore> pointers, std::string warehouse, StorePtr store,
                 std::shared_ptr<Clock> clock, CatalogHooks hooks)
    : actor_{std::make_shared<Backend>(std::move(pointers), std::move(warehouse), std::move(store),
                                       std::move(clock), std::move(hooks)),
             Caller::Local()} {}

Catalog Catalog::As(Caller caller) const {
  Catalog other = *this;
  other.actor_.caller = std::move(caller);
  return other;
}

Catalog Catalog::Under(const Lease* lease) const {
  Catalog other = *this;
  other.actor_.lease = lease;
  return other;
}

int64_t Catalog::Generation() const {
  for (const AttachedPtr& attached : attachments().All()) attached->KeepFresh();
  return actor_.database().Generation() + actor_.backend->attached.edition;
}

std::optional<FoundTable> Catalog::FindMetadata(const TableName& name) const {
  if (!caller().HasAny(name)) return std::nullopt;
  if (auto found = FindIceberg(actor_, name)) return found;
  const auto pointer = actor_.pointers().Find(name);
  return pointer && pointer->is_delta() ? DeltaTables(actor_).IcebergView(*pointer) : std::nullopt;
}

bool Catalog::IsIcebergToEngines(const Pointer& pointer) const {
  return !pointer.is_delta() || DeltaTables(actor_).HasIcebergView(pointer);
}

TablePtr Catalog::AsIceberg(FoundTable found) const {
  const Registration& registration = found.pointer.registration;
  const std::string location = found.location();
  StorePtr store = StoreFor(actor_, location, found.stored.metadata->properties, found.s3);
  if (found.is_moved()) store = Relocated(store, registration.recorded_location, location);
  auto home =
      std::make_shared<iceberg::Home>(found.pointer.name, location, store, actor_.backend->clock,
                                      registration, actor_.backend->hooks.threads);
  return std::make_shared<iceberg::IcebergTable>(std::move(home), std::move(found.stored));
}

TablePtr Catalog::FindTable(const TableName& name) const {
  if (!caller().HasAny(name)) return nullptr;
  if (auto found = FindIceberg(actor_, name)) return AsIceberg(*std::move(found));
  const auto pointer = actor_.pointers().Find(name);
  return pointer && pointer->is_delta() ? DeltaTables(actor_).Open(*pointer) : nullptr;
}

TablePtr Catalog::LoadTable(const TableName& name) const {
  caller().RequireAny(name);
  if (TablePtr table = FindTable(name)) return table;
  if (names().Find(name)) throw Invalid("{} is a view, not a table", name.ToString());
  std::vector<std::string> others;
  const bool is_attached = attachments().Of(name.space) != nullptr;
  for (const std::string& space : is_attached ? std::vector{name.space} : names().Namespaces()) {
    for (const Pointer& pointer : names().List(space)) others.push_back(pointer.name.ToString());
  }
  const Error missing = NotFound("table {} does not exist", name.ToString());
  if (others.empty() && is_attached)
    throw missing.Hint("SHOW DATABASES IN {} lists its namespaces", Split(name.space, '.')[0]);
  if (others.empty())
    throw missing.Hint("the warehouse {} has no tables yet", actor_.backend->warehouse);
  throw missing.Hint("did you mean {}?", Nearest(name.ToString(), others));
}

std::string Catalog::InheritedProperty(const Table& table, std::string_view key) const {
  const std::string value = GetText(table.properties(), key, "");
  return value.empty() ? InheritedProperty(table.name().space, key) : value;
}

std::string Catalog::InheritedProperty(const std::string& space, std::string_view key) const {
  std::string value;
  if (attachments().Of(space)) return value;
  for (const Scope& scope : Scope::OfNamespace(space).Lineage()) {
    if (value.empty() && !scope.on.space.empty())
      value = GetText(names().PropertiesOf(scope.on.space), key, "");
  }
  return value;
}

std::string Catalog::DefaultLocation(const TableName& name, const std::string& uuid) const {
  return tarn::DefaultLocation(*actor_.backend, name, uuid);
}

TablePtr Catalog::NewAttachedTable(AttachedCatalog& attached, const TableName& name,
                                   TableDefinition definition) const {
  if (GetText(definition.properties, property::kTableType, "") == "delta")
    throw Unsupported("the catalog {} holds only Iceberg tables", attached.name());
  if (!definition.location.empty()) {
    definition.location = Absolute(definition.location);
    CheckNewLocation(actor_, name, definition.location);
  }
  // The catalog needs the namespace now, to say where the table's files go.
  const TableName stored{names().RequireNamespace(name.space), name.name};
  const Reservation reserved = attached.Reserve(stored, definition.location);
  CheckFolders(caller(), reserved.location, {}, definition.properties);
  const StorePtr store = StoreFor(actor_, reserved.location, definition.properties, reserved.s3);
  return std::make_shared<iceberg::IcebergTable>(
      std::make_shared<iceberg::Home>(stored, reserved.location, store, actor_.backend->clock,
                                      attached.registration()),
      definition, reserved.uuid);
}

TablePtr Catalog::NewTable(const TableName& name, const TableDefinition& definition) const {
  caller().Require(Privilege::kModify, Securable::Namespace(name.space));
  CheckNewName(name);
  if (const AttachedPtr attached = attachments().Of(name.space))
    return NewAttachedTable(*attached, name, definition);
  const TableName stored{names().FindNamespace(name.space).value_or(name.space), name.name};
  const std::string uuid = NewUuid();
  const std::string location =
      definition.location.empty() ? DefaultLocation(stored, uuid) : Absolute(definition.location);
  CheckNewLocation(actor_, stored, location);
  CheckFolders(caller(), location, {}, definition.properties);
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

std::unique_ptr<iceberg::Committer> Catalog::CommitterFor(std::span<const TableName> names,
                                                          Author author) const {
  for (const TableName& name : names) {
    AttachedPtr attached = attachments().Of(name.space);
    if (!attached) continue;
    if (names.size() == 1)
      return std::make_unique<AttachedCommitter>(actor_, author, std::move(attached));
    throw Unsupported("cannot commit to {} together with another table: the catalog {} keeps it",
                      name.ToString(), attached->name())
        .Hint("nothing was changed; give each of its tables a transaction of its own");
  }
  return std::make_unique<PointerCommitter>(actor_, author);
}

std::vector<TablePtr> Catalog::Commit(std::span<const TablePtr> tables,
                                      const std::stop_token& stop) const {
  if (tables.empty()) return {};
  if (const auto alone = std::ranges::find_if(tables, DeltaTables::Holds); alone != tables.end()) {
    if (tables.size() == 1)
      return {Observed(actor_, Author::kTarn,
                       [&] { return DeltaTables(actor_).Commit(*alone, stop); })};
    throw Unsupported("cannot commit to {} together with another table: its log is its own",
                      (*alone)->name().ToString())
        .Hint("nothing was changed; give each Delta table a transaction of its own");
  }
  const auto committer = CommitterFor(
      tables | std::views::transform(&Table::name) | std::ranges::to<std::vector>(), Author::kTarn);
  return Observed(actor_, Author::kTarn, [&] { return iceberg::Commit(*committer, tables, stop); });
}

std::vector<iceberg::StoredMetadata> Catalog::CommitForEngine(
    std::span<const iceberg::TableCommit> commits) const {
  std::vector<TableName> names;
  for (const iceberg::TableCommit& commit : commits) {
    if (commit.creates()) attachments().RequireOwn(commit.name.space, "let engines create a table");
    names.push_back(commit.name);
  }
  const auto committer = CommitterFor(names, Author::kEngine);
  return Observed(actor_, Author::kEngine, [&] { return committer->Commit(commits); });
}

iceberg::StoredMetadata Catalog::PreviewForEngine(const iceberg::TableCommit& commit) const {
  attachments().RequireOwn(commit.name.space, "let engines create a table");
  iceberg::StoredMetadata next = PrepareCommit(actor_, Author::kEngine, commit).next;
  next.file.clear();
  return next;
}

std::string Catalog::RivalWarning(const Table& table) const {
  const AttachedPtr attached = attachments().Of(table.name().space);
  const auto rivals = attached ? attached->OwnOptimizers(table.name()) : std::vector<std::string>();
  if (rivals.empty()) return "";
  return fmt::format("the catalog {} runs optimizers of its own on {}: {}", attached->name(),
                     table.name().ToString(), Join(rivals, ", "));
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
  attachments().RequireOwn(name.space, "register a table");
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
    // One of Tarn's own tables stays that, and so keeps its id and its optimizers.
    if (!old->registration.is_registered && options.take_over && recorded.empty() &&
        FolderOf(old->metadata_file) == folder)
      swap.registration.reset();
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
  return {swap.name, file, false, swap.registration.value_or(Registration())};
}

void Catalog::DropTable(const TableName& name, bool purge) const {
  caller().Require(Privilege::kManage, name);
  if (purge) attachments().RequireOwn(name.space, "purge a table");
  auto pointer = names().Find(name);
  // A Delta table can be forgotten without its log being read, which may be damaged or gone.
  const TablePtr table = pointer && pointer->is_delta() && !purge ? nullptr : LoadTable(name);
  if (!pointer) throw ChangedSinceRead(name);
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
  } else if (purge) {
    for (ObjectInfo& file : store.List(UploadFolder(*table)))
      files.insert(std::move(file.location));
  }
  // A table that another catalog owns is only forgotten, so that it can be registered again.
  using enum Names::Removal;
  names().Remove(*pointer, purge ? kPurge : is_foreign ? kUnregister : kDrop);
  actor_.backend->logs.Forget(FolderOf(pointer->metadata_file));
  if (!purge) return;
  uploads(*table).RemoveAll();
  std::erase_if(files, [&](const std::string& file) {
    return !IsSafelyWithin(file, {&table->location(), 1});
  });
  const std::vector doomed(files.begin(), files.end());
  store.DeleteAll(doomed);
  this->files().Forget(doomed);
}

void Catalog::RequireOwnFiles(const Table& table, std::span<const std::string> locations) const {
  if (locations.empty()) return;
  std::map<TableName, std::vector<std::string>> others;
  if (const AttachedPtr attached = attachments().Of(table.name().space))
    others = attached->AllFolders();
  for (const Pointer& pointer : actor_.pointers().Tables()) {
    try {
      if (pointer.name == table.name()) continue;
      if (const auto other = actor_.backend->metadata.Find(pointer.name))
        others[pointer.name] = OwnFolders(other->location(), other->stored.metadata->properties);
    } catch (const Error& error) {
      // One damaged table does not stop the upkeep of all others.
      if (error.kind() == ErrorKind::kUnavailable) throw;
    }
  }
  for (const auto& [name, folders] : others) {
    // Glue takes a name in any letter case.
    if (EqualsIgnoreCase(name.ToString(), table.name().ToString()) &&
        folders[0] == table.location())
      continue;
    for (const std::string& folder : folders) {
      if (!IsWithin(folder, table.location()) && !IsWithin(table.location(), folder)) continue;
      const auto shared = std::ranges::find_if(
          locations, [&](const std::string& location) { return IsWithin(location, folder); });
      if (shared == locations.end()) continue;
      throw Error(ErrorKind::kDenied, "deleted nothing: {} lies in {}, where {} keeps files",
                  *shared, folder, caller().HasAny(name) ? name.ToString() : "another table")
          .Hint("each table needs folders of its own");
    }
  }
}

}  // namespace tarn
