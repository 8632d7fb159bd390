#include "tarn/catalog/locations.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/file_records.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// Java still honours the last two, which are older names of the first.
constexpr std::string_view kFolderKeys[] = {property::kDataPath, property::kMetadataPath,
                                            "write.object-storage.path",
                                            "write.folder-storage.path"};

std::vector<std::string> AddedFolders(const Properties& properties) {
  std::vector<std::string> folders;
  for (const std::string& folder : Split(GetText(properties, property::kExtraLocations, ""), ','))
    folders.emplace_back(Trim(folder));
  for (const std::string_view key : kFolderKeys) folders.push_back(GetText(properties, key, ""));
  std::erase(folders, "");
  return folders;
}

}  // namespace

std::string DefaultLocation(const Backend& backend, const TableName& name,
                            const std::string& uuid) {
  constexpr size_t kLongest = 200;  // What a file name has room for, beside the UUID.
  std::string folder = PercentEncode(name.space).substr(0, kLongest);
  // A folder in the place of the catalog's journal would stop every commit.
  if (Lower(folder).starts_with("catalog.db")) folder.insert(0, "_");
  return fmt::format("{}/{}/{}-{}", backend.warehouse, folder,
                     PercentEncode(name.name).substr(0, kLongest), uuid);
}

void RequireOneWarehouse(Database& database, const std::string& warehouse) {
  if (!database.is_shared()) return;
  const auto recorded = [&] { return database.Run("SELECT location FROM tarn_warehouse"); };
  if (recorded().empty())
    database.Run(
        "INSERT INTO tarn_warehouse SELECT ? WHERE NOT EXISTS (SELECT 1 FROM tarn_warehouse)",
        {warehouse});
  if (const Value first = recorded().at(0)[0]; first != warehouse)
    throw Invalid("the catalog {} is that of the warehouse {}, not {}", database.name(),
                  first.as<std::string>(), warehouse)
        .Hint("give that with --warehouse or TARN_WAREHOUSE");
}

std::vector<std::string> OwnFolders(const std::string& location, const Properties& properties) {
  std::vector<std::string> folders = {location};
  for (std::string& folder : AddedFolders(properties)) {
    if (!IsSafelyWithin(folder, folders)) folders.push_back(std::move(folder));
  }
  return folders;
}

StorePtr StoreWith(const Actor& actor, const std::shared_ptr<S3Service>& s3) {
  return s3 ? MakeStore(s3) : actor.backend->store;
}

StorePtr StoreFor(const Actor& actor, const std::string& location, const Properties& properties,
                  const std::shared_ptr<S3Service>& s3) {
  StorePtr store = StoreWith(actor, s3);
  if (const TierPolicy tiers = TierPolicy::Of(properties); tiers.mode != TierPolicy::kOff)
    store = TieredStore(actor, store, location, tiers);
  return actor.caller.is_remote ? Confined(store, OwnFolders(location, properties)) : store;
}

void CheckNewLocation(const Actor& actor, const TableName& name, const std::string& location,
                      const Overlap& overlap) {
  const Backend& backend = *actor.backend;
  // A staged table comes back with the default location that it was given.
  const std::string start = DefaultLocation(backend, name, "");
  const bool is_default =
      location.starts_with(start) && location.size() == start.size() + 36 &&
      location.find_first_not_of("0123456789abcdef-", start.size()) == std::string::npos;
  if (!is_default) actor.caller.RequireAdministrator("choose a table's location");
  if (!IsRemote(location) && !Canonical(location).starts_with('/'))
    throw Invalid("the location {} is not absolute", location);
  actor.pointers().RequireFreeLocation(location, overlap);
  if (IsWithin(backend.warehouse, location)) {
    throw Invalid("the location {} holds the whole warehouse", location)
        .Hint("each table needs a folder of its own");
  }
  // The files of a table that was unregistered are still in their default location.
  if (!actor.caller.is_administrator() &&
      std::ranges::any_of(backend.store->List(location), [](const ObjectInfo& file) {
        return file.location.contains(".metadata.json") || file.location.contains("/_delta_log/");
      }))
    actor.caller.RequireAdministrator("use a location that already holds a table");
}

void CheckFolders(const Caller& caller, const std::string& location, const Properties& old,
                  const Properties& properties) {
  const auto check = [&](const Properties& before, const Properties& after) {
    for (const std::string& folder : AddedFolders(after)) {
      if (!IsSafelyWithin(folder, OwnFolders(location, before)))
        caller.RequireAdministrator(fmt::format("add the folder {} to a table", folder));
    }
  };
  const auto written = [](Properties all) {
    all.erase(std::string(property::kExtraLocations));
    return all;
  };
  check(old, properties);
  check(written(old), written(properties));
  for (const std::string_view key : kFolderKeys) {
    if (GetText(properties, key, "unset").empty())
      throw Invalid("the property {} cannot be empty", key);
  }
}

}  // namespace tarn
