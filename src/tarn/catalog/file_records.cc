#include "tarn/catalog/file_records.h"

#include <mutex>
#include <set>

#include "tarn/base/error.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// What sorts after everything under a folder, since '0' follows '/'.
Values RangeUnder(const std::string& folder) {
  return {Canonical(folder) + "/", Canonical(folder) + "0"};
}

bool LiesInAny(const std::set<std::string>& folders, std::string location) {
  for (size_t slash = 0; (slash = location.rfind('/')) != std::string::npos;) {
    location.resize(slash);
    if (folders.contains(location)) return true;
  }
  return false;
}

class Tiered final : public ForwardingStore {
 public:
  Tiered(const Actor& actor, std::string location, const TierPolicy& policy)
      : ForwardingStore(actor.backend->store),
        actor_(actor),
        location_(std::move(location)),
        policy_(policy) {}

  ~Tiered() override {
    try {
      Flush();
    } catch (const std::exception&) {
      return;  // Reading must work where the catalog cannot be written.
    }
  }

  std::shared_ptr<ObjectReader> Open(const std::string& location) override {
    auto reader = ForwardingStore::Open(location);
    if (reader->size() >= kSmallestTiered && MayHaveTier(location)) {
      const std::scoped_lock lock(mutex_);
      read_.push_back(Canonical(location));
      last_ms_ = actor_.NowMs();
    }
    return reader;
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    if (policy_.mode != TierPolicy::kIntelligent || !location.ends_with(".parquet"))
      return ForwardingStore::Create(location);
    return actor_.backend->store->CreateInClass(location, std::string(kIntelligentClass));
  }

 private:
  void Flush() {
    std::ranges::sort(read_);
    read_.erase(std::ranges::unique(read_).begin(), read_.end());
    FileRecords(actor_).NoteReads(location_, read_, last_ms_, policy_.resolution_ms());
  }

  Actor actor_;
  std::string location_;
  TierPolicy policy_;
  std::mutex mutex_;
  std::vector<std::string> read_;
  int64_t last_ms_ = 0;
};

}  // namespace

void FileRecords::NoteReads(const std::string& table_location,
                            std::span<const std::string> locations, int64_t time_ms,
                            int64_t resolution_ms) const {
  if (locations.empty()) return;
  actor_.database().Transact([&] {
    size_t news = 0;
    for (const std::string& location : locations) {
      news += actor_.database()
                  .Run(
                      "INSERT INTO tarn_file_uses (location, read_ms) VALUES (?1, ?2) ON CONFLICT "
                      "DO UPDATE SET read_ms = ?2 "
                      "WHERE ?2 > coalesce(read_ms, 0) + ?3 OR (?2 > seen_ms AND read_ms <= "
                      "seen_ms) RETURNING 1",
                      {location, time_ms, resolution_ms})
                  .size();
    }
    if (news > 0)
      actor_.database().Run(
          "INSERT INTO tarn_tiered VALUES (?, 0, 1) ON CONFLICT DO UPDATE SET reads = reads + 1",
          {Canonical(table_location)});
  });
}

std::map<std::string, int64_t> FileRecords::ReadCounts() const {
  std::map<std::string, int64_t> counts;
  for (const Values& row : actor_.database().Run("SELECT location, reads FROM tarn_tiered"))
    counts[row[0].as<std::string>()] = row[1].as<int64_t>();
  return counts;
}

int64_t FileRecords::NoteSightings(std::span<const std::pair<std::string, Sighting>> files) const {
  actor_.caller.RequireAdministrator("import an inventory");
  std::set<std::string> folders;
  for (const Pointer& pointer : actor_.pointers().Tables())
    folders.insert(FolderOf(pointer.metadata_file));
  int64_t noted = 0;
  actor_.database().Transact([&] {
    for (const auto& [location, sighting] : files) {
      if (!LiesInAny(folders, location)) continue;
      ++noted;
      actor_.database().Run(
          "INSERT INTO tarn_file_uses (location, seen_ms, seen_tier) VALUES (?1, ?2, ?3) ON "
          "CONFLICT DO UPDATE "
          "SET seen_ms = ?2, seen_tier = ?3 WHERE ?2 >= coalesce(seen_ms, 0)",
          {location, sighting.time_ms, std::string(NameOf(sighting.tier))});
    }
  });
  return noted;
}

std::map<std::string, FileUse> FileRecords::Uses(const std::string& first,
                                                 const std::string& last) const {
  std::map<std::string, FileUse> uses;
  for (const Values& row : actor_.database().Run(
           "SELECT * FROM tarn_file_uses WHERE location BETWEEN ? AND ?", {first, last})) {
    FileUse& use = uses[row[0].as<std::string>()];
    if (!row[1].is_null()) use.read_ms = row[1].as<int64_t>();
    if (!row[2].is_null())
      use.sighting = {ParseTier(row[3].as<std::string>()), row[2].as<int64_t>()};
  }
  return uses;
}

void FileRecords::SetWatchedSince(const std::string& location,
                                  std::optional<int64_t> time_ms) const {
  actor_.database().Transact([&] {
    actor_.database().Run("DELETE FROM tarn_tiered WHERE location = ?", {Canonical(location)});
    if (time_ms)
      actor_.database().Run("INSERT INTO tarn_tiered VALUES (?, ?, 0)",
                            {Canonical(location), *time_ms});
  });
}

std::optional<int64_t> FileRecords::WatchedSince(const std::string& location) const {
  const auto rows = actor_.database().Run("SELECT since_ms FROM tarn_tiered WHERE location = ?",
                                          {Canonical(location)});
  return rows.empty() ? std::nullopt : std::optional(rows[0][0].as<int64_t>());
}

std::map<std::string, int64_t> FileRecords::Marks(const std::string& folder) const {
  std::map<std::string, int64_t> marks;
  for (const Values& row : actor_.database().Run(
           "SELECT * FROM tarn_marks WHERE location BETWEEN ? AND ?", RangeUnder(folder)))
    marks[row[0].as<std::string>()] = row[1].as<int64_t>();
  return marks;
}

void FileRecords::SetMarks(const std::string& folder,
                           const std::map<std::string, int64_t>& marks) const {
  actor_.database().Transact([&] {
    actor_.database().Run("DELETE FROM tarn_marks WHERE location >= ? AND location < ?",
                          RangeUnder(folder));
    for (const auto& [location, time_ms] : marks)
      actor_.database().Run("INSERT INTO tarn_marks VALUES (?, ?)", {location, time_ms});
  });
}

void FileRecords::Forget(std::span<const std::string> locations) const {
  actor_.database().Transact([&] {
    for (const std::string& location : locations) {
      actor_.database().Run("DELETE FROM tarn_file_uses WHERE location = ?", {location});
      actor_.database().Run("DELETE FROM tarn_marks WHERE location = ?", {location});
    }
  });
}

std::vector<TierFolder> FileRecords::TierFolders() const {
  std::vector<TierFolder> folders;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_tier_folders"))
    folders.push_back({row[0].as<std::string>(), ParseTier(row[1].as<std::string>()), row[2] != 0});
  return folders;
}

void FileRecords::SetTierFolder(Tier tier, const std::string& folder) const {
  actor_.caller.RequireAdministrator("set a tier's folder");
  if (tier == Tier::kFrequent)
    throw Invalid("frequent files lie in their table's folder, and need no other");
  if (IsRemote(folder))
    throw Invalid("the tier folder {} is not local", folder)
        .Hint("on S3, files move by storage class");
  if (IsWithin(actor_.backend->warehouse, folder))
    throw Invalid("the tier folder {} holds the whole warehouse", folder);
  if (std::ranges::any_of(TierFolders(), [&](const TierFolder& known) {
        return known.folder == folder && known.tier == tier && known.is_current;
      }))
    return;
  const std::string name(NameOf(tier));
  actor_.Do(actor_.Entry("set-tier-folder", {}, name + " " + folder), [&] {
    actor_.database().Run("DELETE FROM tarn_tier_folders WHERE folder = ? AND tier = ?",
                          {folder, name});
    actor_.pointers().RequireFreeLocation(folder);
    actor_.database().Run("UPDATE tarn_tier_folders SET is_current = 0 WHERE tier = ?", {name});
    actor_.database().Run("INSERT INTO tarn_tier_folders VALUES (?, ?, 1)", {folder, name});
  });
}

StorePtr TieredStore(const Actor& actor, const std::string& location, const TierPolicy& policy) {
  return std::make_shared<Tiered>(actor, location, policy);
}

}  // namespace tarn
