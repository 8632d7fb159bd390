#include "tarn/maintenance/tier_view.h"

#include <unordered_set>

#include "tarn/storage/local_tiers.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

void FollowInventory(const TierEvidence& evidence, const TierPolicy& policy, int64_t now_ms,
                     FileTier& file) {
  const Sighting& seen = *evidence.use.sighting;
  // Where it disagrees with the estimate, the file is taken to have just entered that tier.
  if (policy.After(seen.time_ms - file.last_used_ms) != seen.tier)
    file.last_used_ms = seen.time_ms - policy.onset_ms[std::to_underlying(seen.tier)];
  file.tier = std::max(seen.tier, policy.After(now_ms - file.last_used_ms));
  file.is_estimate = file.tier != seen.tier;
}

// One listing of the folder that the table's own files share is cheaper than a request for each.
std::unordered_map<std::string, ObjectInfo> StatAll(const Table& table,
                                                    const std::map<std::string, FilePtr>& files) {
  std::string shared;
  for (const auto& [location, file] : files) {
    if (!IsWithin(location, table.location())) continue;
    if (shared.empty()) shared = ParentOf(location);
    while (!location.starts_with(shared + "/")) shared = ParentOf(shared);
  }
  std::unordered_map<std::string, ObjectInfo> objects;
  if (IsRemote(shared)) {
    for (ObjectInfo& object : table.store()->List(shared)) objects[object.location] = object;
  }
  for (const auto& [location, file] : files) {
    if (objects.contains(location)) continue;
    if (auto object = table.store()->Stat(location)) objects[location] = *std::move(object);
  }
  return objects;
}

}  // namespace

FileTier JudgeTier(const TierEvidence& evidence, const TierPolicy& policy, int64_t now_ms) {
  const ObjectInfo& object = evidence.object;
  const bool is_on_s3 = IsRemote(object.location);
  const int64_t written_ms = object.modified_ms.value_or(now_ms);
  FileTier file{.placed = (is_on_s3 ? TierOnS3(object.storage_class) : evidence.folder_tier)
                              .value_or(Tier::kFrequent),
                .is_monitored = object.storage_class == kIntelligentClass};
  file.is_movable = evidence.is_in_location &&
                    (object.link_target.empty() || evidence.folder_tier) &&
                    (!is_on_s3 || file.placed == Tier::kFrequent ||
                     std::ranges::contains(kStorageClasses, object.storage_class));
  if (policy.mode == TierPolicy::kOff) return file;

  const int64_t read_ms = evidence.use.read_ms.value_or(0);
  if (!is_on_s3) {
    file.last_used_ms = std::max({written_ms, object.accessed_ms.value_or(0), read_ms});
  } else if (file.placed == Tier::kFrequent) {
    file.last_used_ms = std::max({written_ms, evidence.watched_since_ms, read_ms});
  } else {
    // Its time is that of its last move.
    file.charged_since_ms = written_ms;
    file.last_used_ms = evidence.use.read_ms.value_or(
        written_ms - policy.onset_ms[std::to_underlying(file.placed)]);
  }
  file.tier = policy.After(now_ms - file.last_used_ms);

  if (policy.mode == TierPolicy::kManaged) {
    if (!file.is_movable) file.tier = file.placed;
    file.is_estimate = file.tier != file.placed;
  } else if (evidence.use.sighting && read_ms <= evidence.use.sighting->time_ms) {
    FollowInventory(evidence, policy, now_ms, file);
  } else if (is_on_s3 && !file.is_monitored && !evidence.use.sighting) {
    file.tier = file.placed;  // S3 leaves it in the class that it was written in.
  } else {
    file.is_estimate = true;
  }
  return file;
}

TierView SurveyTiers(const Catalog& catalog, const Table& table, std::span<const FilePtr> files) {
  std::map<std::string, FilePtr> large;
  for (const FilePtr& file : files) {
    if (file->size >= kSmallestTiered) large[table.Locate(file->path)] = file;
  }
  TierView view;
  if (large.empty()) return view;
  const FileRecords records = catalog.files();
  const TierPolicy policy = TierPolicy::Of(table.properties());
  const std::vector<TierFolder> folders = records.TierFolders();
  const int64_t since_ms = records.WatchedSince(table.location()).value_or(0);
  auto objects = StatAll(table, large);
  auto uses = records.Uses(large.begin()->first, large.rbegin()->first);
  const int64_t now_ms = catalog.clock().NowMs();
  for (const auto& [location, file] : large) {
    if (!objects.contains(location)) continue;
    TierEvidence evidence{objects[location],
                          uses[location],
                          since_ms,
                          {},
                          IsSafelyWithin(location, {&table.location(), 1})};
    const std::string& target = evidence.object.link_target;
    for (const TierFolder& folder : folders) {
      if (IsTierTarget(target, location) && IsWithin(target, folder.folder))
        evidence.folder_tier = folder.tier;
    }
    view[file->path] = JudgeTier(evidence, policy, now_ms);
  }
  return view;
}

std::vector<FilePtr> DataFilesOf(const Table& table, std::span<const SnapshotId> snapshots) {
  std::vector<FilePtr> files;
  std::unordered_set<std::string_view> seen;
  table.files()->Visit(snapshots, {[](const std::string&) {},
                                   [&](const FilePtr& file, bool is_live) {
                                     if (is_live && file->content == Content::kData &&
                                         seen.insert(file->path).second)
                                       files.push_back(file);
                                   }});
  return files;
}

}  // namespace tarn
