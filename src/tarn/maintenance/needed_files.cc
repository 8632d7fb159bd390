#include "tarn/maintenance/needed_files.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/storage/local_tiers.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// A partition's folder may start with an underscore too.
bool IsHidden(std::string_view inside, std::span<const std::string> swept) {
  return std::ranges::any_of(Split(inside, '/'), [&](const std::string& name) {
    return name.starts_with('.') ||
           (name.starts_with('_') && !name.contains('=') && !std::ranges::contains(swept, name));
  });
}

// Hadoop keeps the checksums of `a` in `.a.crc`.
std::optional<std::string> ChecksummedBy(const std::string& location) {
  const std::string_view name = BaseName(location);
  if (name.size() <= 5 || !name.starts_with('.') || !name.ends_with(".crc")) return std::nullopt;
  return fmt::format("{}/{}", ParentOf(location), name.substr(1, name.size() - 5));
}

}  // namespace

void NeededFiles::Add(const Table& table, std::span<const SnapshotId> snapshots) {
  const auto add = [&](const std::string& path) { locations_.insert(table.Locate(path)); };
  const auto graph = table.files();
  std::ranges::for_each(graph->Roots(), add);
  graph->Visit(snapshots, {add, [&](const FilePtr& file, bool is_live) {
                             if (is_live) add(file->path);
                           }});
}

void NeededFiles::AddLinkTargets(std::span<const ObjectInfo> listing) {
  for (const ObjectInfo& object : listing) {
    const std::string& target = object.link_target;
    if (!target.empty() && Contains(object.location))
      locations_.insert(
          Canonical(target.starts_with('/') ? target : ParentOf(object.location) + "/" + target));
  }
}

void NeededFiles::RequireNoAlias(
    std::span<const ObjectInfo> doomed,
    const std::function<bool(const std::string&)>& is_different) const {
  std::unordered_map<std::string_view, const ObjectInfo*> by_name;
  for (const ObjectInfo& object : doomed) by_name[BaseName(object.location)] = &object;
  for (const std::string& needed : locations_) {
    const auto twin = by_name.find(BaseName(needed));
    if (twin == by_name.end() || is_different(needed)) continue;
    throw Error(ErrorKind::kDenied,
                "deleted nothing: the table refers to {}, which may be another name for {}", needed,
                twin->second->location)
        .Hint("rewrite the files that are recorded under the other prefix, with OPTIMIZE ... FULL");
  }
}

std::vector<std::string> LocationsOf(std::span<const ObjectInfo> objects) {
  std::vector<std::string> locations;
  locations.reserve(objects.size());
  for (const ObjectInfo& object : objects) locations.push_back(object.location);
  return locations;
}

Listed ListExplained(Job& job, const std::string& folder) {
  Listed listed;
  if (IsWithin(folder, job.table()->location()))
    listed.objects = job.table()->store()->List(Canonical(folder));
  const std::vector<std::string> locations = LocationsOf(listed.objects);
  // A commit that is under way soon lands or loses.
  for (int attempt = 1;; ++attempt) {
    listed.table = job.Reload();
    try {
      listed.superseded = listed.table->files()->Explain(locations);
      return listed;
    } catch (const Error& error) {
      job.RetryAfter(error, attempt);
    }
  }
}

std::vector<ObjectInfo> Unreferenced(const Listed& listed) {
  NeededFiles needed(*listed.table);
  needed.AddLinkTargets(listed.objects);
  std::unordered_set<std::string_view> present;
  for (const ObjectInfo& object : listed.objects) present.insert(object.location);
  const size_t prefix = Canonical(listed.table->location()).size();
  const std::vector<std::string> swept = listed.table->files()->swept_folders();
  std::vector<ObjectInfo> unreferenced;
  for (const ObjectInfo& object : listed.objects) {
    if (BaseName(object.location) == "catalog.db")
      throw Error(ErrorKind::kDenied, "deleted nothing: the table's folder holds the catalog {}",
                  object.location);
    const auto companion = ChecksummedBy(object.location);
    if (companion && present.contains(*companion)) continue;
    if (!needed.Contains(object.location) &&
        !IsHidden(companion.value_or(object.location).substr(prefix), swept))
      unreferenced.push_back(object);
  }
  needed.RequireNoAlias(unreferenced,
                        [&](const std::string& location) { return present.contains(location); });
  return unreferenced;
}

std::vector<ObjectInfo> SweepTierFolders(Job& job, bool dry_run) {
  std::vector<ObjectInfo> swept;
  const std::string location = Canonical(job.table()->location());
  if (IsRemote(location)) return swept;
  std::optional<NeededFiles> needed;
  const auto is_needed = [&](const std::string& path) {
    if (!needed) needed.emplace(*job.Reload());
    return needed->Contains(path);
  };
  for (const TierFolder& folder : job.catalog().files().TierFolders()) {
    if (!dry_run) job.RequireGoAhead();
    std::ranges::move(SweepTierFolder(folder.folder, location, is_needed, dry_run),
                      std::back_inserter(swept));
  }
  return swept;
}

}  // namespace tarn
