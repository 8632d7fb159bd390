#include "tarn/catalog/catalog.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

// Every file that the table's metadata reaches.
std::set<std::string> FilesOf(const iceberg::IcebergTable& table) {
  const iceberg::TableMetadata& metadata = table.metadata();
  std::set<std::string> files = {table.base().file};
  for (const auto& entry : metadata.metadata_log) files.insert(entry.file);
  for (const auto& snapshot : metadata.snapshots) {
    files.insert(snapshot->manifest_list);
    for (const iceberg::ManifestFile& manifest : table.home()->manifests.List(*snapshot)) {
      if (!files.insert(manifest.path).second) continue;
      for (const auto entries = table.home()->manifests.Read(manifest, metadata);
           const auto& entry : *entries) {
        files.insert(entry.file->path);
      }
    }
  }
  return files;
}

}  // namespace

void CheckNewNamespace(const std::string& space) {
  const auto levels = Split(space, '.');
  if (std::ranges::contains(levels, "")) throw Invalid("\"{}\" is not a namespace name", space);
  for (const char* reserved :
       {"tarn", "temp", "system", "memory", "information_schema", "pg_catalog"}) {
    if (EqualsIgnoreCase(levels[0], reserved))
      throw Invalid("the name \"{}\" is reserved", reserved).Hint("choose another namespace");
  }
}

void CheckNewName(const TableName& name) {
  if (name.name.empty() || name.name.find_first_of("$@.") != std::string::npos) {
    throw Invalid("\"{}\" cannot name a table or view", name.name)
        .Hint("$ marks metadata tables, @ marks branches, and a dot separates namespaces");
  }
}

Catalog::Catalog(std::unique_ptr<PointerStore> pointers, std::string warehouse, StorePtr store,
                 std::shared_ptr<Clock> clock)
    : pointers_(std::move(pointers)),
      warehouse_(std::move(warehouse)),
      store_(std::move(store)),
      clock_(std::move(clock)),
      committer_(*pointers_, store_, clock_) {}

TablePtr Catalog::FindTable(const TableName& name) {
  auto found = committer_.Find(name);
  if (!found) return nullptr;
  auto& [pointer, stored] = *found;
  const auto& [read_only, recorded] = pointer.registration;
  const std::string location = recorded.empty() ? stored.metadata->location : FolderOf(stored.file);
  auto home = std::make_shared<iceberg::Home>(
      pointer.name, location, recorded.empty() ? store_ : Relocated(store_, recorded, location),
      clock_, read_only);
  return std::make_shared<iceberg::IcebergTable>(std::move(home), std::move(stored));
}

TablePtr Catalog::LoadTable(const TableName& name) {
  if (TablePtr table = FindTable(name)) return table;
  if (pointers_->Find(name)) throw Invalid("{} is a view, not a table", name.ToString());
  std::vector<std::string> others;
  for (const std::string& space : pointers_->Namespaces()) {
    for (const Pointer& pointer : pointers_->List(space)) others.push_back(pointer.name.ToString());
  }
  const Error missing = NotFound("table {} does not exist", name.ToString());
  if (others.empty()) throw missing.Hint("the warehouse {} has no tables yet", warehouse_);
  throw missing.Hint("did you mean {}?", Nearest(name.ToString(), others));
}

std::string Catalog::DefaultLocation(const TableName& name, const std::string& uuid) const {
  constexpr size_t kLongest = 200;  // What a file name has room for, beside the UUID.
  return fmt::format("{}/{}/{}-{}", warehouse_, PercentEncode(name.space).substr(0, kLongest),
                     PercentEncode(name.name).substr(0, kLongest), uuid);
}

TablePtr Catalog::NewTable(const TableName& name, const TableDefinition& definition) {
  CheckNewName(name);
  const TableName stored{pointers_->FindNamespace(name.space).value_or(name.space), name.name};
  const std::string uuid = NewUuid();
  const std::string location =
      definition.location.empty() ? DefaultLocation(stored, uuid) : Absolute(definition.location);
  pointers_->RequireFreeLocation(location);
  if (IsWithin(warehouse_, location)) {
    throw Invalid("the location {} holds the whole warehouse", location)
        .Hint("each table needs a folder of its own");
  }
  if (!definition.location.empty() && !store_->List(location + "/metadata").empty()) {
    throw Invalid("the location {} already holds a table", location)
        .Hint("add that table with `tarn register`, or choose an empty folder");
  }
  return std::make_shared<iceberg::IcebergTable>(
      std::make_shared<iceberg::Home>(stored, location, store_, clock_), definition, uuid);
}

std::vector<TablePtr> Catalog::Commit(std::span<const TablePtr> tables,
                                      const std::stop_token& stop) {
  return iceberg::Commit(committer_, tables, stop);
}

Pointer Catalog::Register(const TableName& name, const std::string& location,
                          RegisterOptions options) {
  CheckNewName(name);
  CheckNewNamespace(name.space);
  const std::string file = iceberg::FindMetadataFile(*store_, Absolute(location));
  const iceberg::StoredMetadata stored = iceberg::ReadMetadata(*store_, file);
  const std::string& recorded = stored.metadata->location;
  const std::string folder = FolderOf(file);
  const bool is_elsewhere = Canonical(recorded) != folder;
  if (is_elsewhere && !options.moved &&
      !stored.metadata->properties.contains(property::kMetadataPath)) {
    throw Invalid("the table in {} records its location as {}", folder, recorded)
        .Hint("if it is a copy, register it with --moved");
  }
  PointerSwap swap{
      .name = name,
      .to = file,
      .location = folder,
      .registration = {{!options.take_over, is_elsewhere && options.moved ? recorded : ""}}};
  if (const auto old = committer_.Find(name); old && FolderOf(old->second.file) == folder) {
    swap.name = old->first.name;
    swap.from = old->second.file;
    // Once Tarn owns the table, its own pointer is the truth.
    if (!old->first.registration.read_only) {
      throw Error(ErrorKind::kAlreadyExists, "table {} already exists", swap.name.ToString());
    }
  } else {
    pointers_->RequireFreeLocation(folder);
    pointers_->CreateNamespace(name.space, {});
    swap.name.space = pointers_->RequireNamespace(name.space);
  }
  pointers_->Swap({&swap, 1});
  return {swap.name, file, false, *swap.registration};
}

void Catalog::DropTable(const TableName& name, bool purge) {
  const auto table = std::static_pointer_cast<const iceberg::IcebergTable>(LoadTable(name));
  const bool is_foreign = table->home()->read_only;
  if (purge && (is_foreign || !GetFlag(table->properties(), property::kGcEnabled, true))) {
    throw Error(ErrorKind::kDenied, "cannot purge {}: {}", table->name().ToString(),
                is_foreign ? "it is read-only" : "its property gc.enabled is false")
        .Hint("drop it without PURGE, which leaves its files");
  }
  std::set<std::string> files = purge ? FilesOf(*table) : std::set<std::string>();
  const std::string& uuid = table->metadata().uuid;
  if (purge && !uuid.empty() && table->location().ends_with(uuid)) {
    // A folder that is named for the table holds nothing else, so leftovers go too.
    for (std::string& file : store_->List(table->location())) files.insert(std::move(file));
  }
  // A table that another catalog owns is only forgotten, so that it can be registered again.
  pointers_->Drop({table->name(), table->base().file}, !purge && !is_foreign);
  for (const std::string& file : files) {
    if (IsWithin(file, table->location())) store_->Delete(file);
  }
}

std::optional<View> Catalog::FindView(const TableName& name) {
  const auto pointer = pointers_->Find(name);
  if (!pointer || !pointer->is_view) return std::nullopt;
  return Reading(pointer->metadata_file,
                 [&] { return iceberg::ParseView(store_->Get(pointer->metadata_file)); });
}

void Catalog::SaveView(const TableName& name, const View& view, bool replace) {
  CheckNewName(name);
  const std::string uuid = NewUuid();
  PointerSwap swap{.name = {pointers_->RequireNamespace(name.space), name.name}, .is_view = true};
  swap.location = DefaultLocation(swap.name, uuid);
  if (const auto old = pointers_->Find(name); old && old->is_view && replace) {
    swap = {.name = old->name,
            .from = old->metadata_file,
            .is_view = true,
            .location = FolderOf(old->metadata_file)};
  }
  swap.to = swap.location + "/metadata/" + iceberg::NextMetadataName(swap.from);
  const std::string previous = swap.from.empty() ? "" : store_->Get(swap.from);
  store_->Put(swap.to, iceberg::ViewJson(view, previous, uuid, swap.location, clock_->NowMs()));
  try {
    pointers_->Swap({&swap, 1});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCommitUnknown) store_->TryDelete(swap.to);
    throw;
  }
}

}  // namespace tarn
