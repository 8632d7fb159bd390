#include "tarn/catalog/file_records.h"

#include <mutex>
#include <ranges>
#include <set>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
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

// A transaction for each few items, since all other writers wait for it.
template <typename Items, typename Write>
void WriteEach(Database& database, const Items& items, const Write& write) {
  for (const auto batch : items | std::views::chunk(250))
    database.Transact([&] { std::ranges::for_each(batch, write); });
}

class Intelligent final : public ForwardingStore {
 public:
  explicit Intelligent(const StorePtr& store) : ForwardingStore(store), store_(store) {}

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    return location.ends_with(".parquet")
               ? store_->CreateInClass(location, std::string(kIntelligentClass))
               : store_->Create(location);
  }

 private:
  StorePtr store_;
};

class Tiered final : public ForwardingStore {
 public:
  Tiered(Actor actor, const StorePtr& store, std::string location, const TierPolicy& policy)
      : ForwardingStore(InClassOf(store, policy)),
        actor_(std::move(actor)),
        location_(std::move(location)),
        policy_(policy) {}

  ~Tiered() override {
    try {
      FileRecords(actor_).NoteReads(location_, read_, last_ms_, policy_.resolution_ms());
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

 private:
  Actor actor_;
  std::string location_;
  TierPolicy policy_;
  std::mutex mutex_;
  std::vector<std::string> read_;
  int64_t last_ms_ = 0;
};

std::string StateOf(const Table& table) {
  std::string ids;
  for (const Version& version : table.history()) ids += fmt::format("{} ", version.id);
  return Sha256(ids);
}

}  // namespace

void FileRecords::NoteReads(const std::string& table_location,
                            std::span<const std::string> locations, int64_t time_ms,
                            int64_t resolution_ms) const {
  Database& database = actor_.database();
  const std::set<std::string> distinct(locations.begin(), locations.end());
  for (const auto batch : distinct | std::views::chunk(250)) {
    Values parameters = {time_ms, resolution_ms};
    std::vector<std::string> rows;
    for (const std::string& location : batch) {
      parameters.emplace_back(location);
      rows.push_back(fmt::format("(?{}, ?1)", parameters.size()));
    }
    database.Transact([&] {
      const auto news = database.Run(
          fmt::format("INSERT INTO tarn_file_uses AS known (location, read_ms) VALUES {} "
                      "ON CONFLICT (location) DO UPDATE SET read_ms = ?1 "
                      "WHERE ?1 > coalesce(known.read_ms, 0) + ?2 "
                      "OR (?1 > known.seen_ms AND known.read_ms <= known.seen_ms) RETURNING 1",
                      Join(rows, ", ")),
          parameters);
      if (news.empty()) return;
      database.Run(
          "INSERT INTO tarn_tiered VALUES (?, 0, 1) ON CONFLICT (location) DO UPDATE SET reads = "
          "tarn_tiered.reads + 1",
          {Canonical(table_location)});
    });
  }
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
  std::vector<std::pair<std::string, Sighting>> ours;
  std::ranges::copy_if(files, std::back_inserter(ours),
                       [&](const auto& file) { return LiesInAny(folders, file.first); });
  WriteEach(actor_.database(), ours, [&](const auto& file) {
    actor_.database().Run(
        "INSERT INTO tarn_file_uses (location, seen_ms, seen_tier) VALUES (?1, ?2, ?3) ON "
        "CONFLICT (location) DO UPDATE "
        "SET seen_ms = ?2, seen_tier = ?3 WHERE ?2 >= coalesce(tarn_file_uses.seen_ms, 0)",
        {file.first, file.second.time_ms, std::string(NameOf(file.second.tier))});
  });
  return std::ssize(ours);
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

std::vector<ObjectInfo> FileRecords::Deferred(const Table& table) const {
  std::vector<ObjectInfo> files;
  for (const Values& row : actor_.database().Run(
           "SELECT * FROM tarn_deferred WHERE table_id = ? ORDER BY 1", {table.id()}))
    files.push_back({row[0].as<std::string>(), row[1].as<int64_t>(), row[2].as<int64_t>()});
  return files;
}

void FileRecords::Defer(const Table& table, std::span<const ObjectInfo> files) const {
  WriteEach(actor_.database(), files, [&](const ObjectInfo& file) {
    actor_.database().Run("INSERT INTO tarn_deferred VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                          {file.location, file.size, actor_.NowMs(), table.id()});
  });
}

void FileRecords::EndDeferral(std::span<const std::string> locations) const {
  WriteEach(actor_.database(), locations, [&](const std::string& location) {
    actor_.database().Run("DELETE FROM tarn_deferred WHERE location = ?", {location});
  });
}

void FileRecords::Forget(std::span<const std::string> locations) const {
  WriteEach(actor_.database(), locations, [&](const std::string& location) {
    for (const char* table : {"tarn_file_uses", "tarn_marks", "tarn_deferred"})
      actor_.database().Run(fmt::format("DELETE FROM {} WHERE location = ?", table), {location});
  });
}

std::map<std::string, bool> FileRecords::Replicas(const Table& table) const {
  std::map<std::string, bool> replicas;
  for (const Values& row : actor_.database().Run(
           "SELECT location, state FROM tarn_replicas WHERE table_id = ?", {table.id()}))
    replicas[row[0].as<std::string>()] = row[1] == StateOf(table);
  return replicas;
}

void FileRecords::NoteReplica(const Table& table, const std::string& location,
                              ReplicaState state) const {
  actor_.database().Transact([&] {
    actor_.database().Run("DELETE FROM tarn_replicas WHERE table_id = ? AND location = ?",
                          {table.id(), location});
    if (state != ReplicaState::kGone)
      actor_.database().Run(
          "INSERT INTO tarn_replicas VALUES (?, ?, ?)",
          {table.id(), location, state == ReplicaState::kCurrent ? StateOf(table) : ""});
  });
}

std::vector<TierFolder> FileRecords::TierFolders() const {
  std::vector<TierFolder> folders;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_tier_folders ORDER BY 1"))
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

StorePtr InClassOf(const StorePtr& store, const TierPolicy& policy) {
  return policy.mode == TierPolicy::kIntelligent ? std::make_shared<Intelligent>(store) : store;
}

StorePtr TieredStore(const Actor& actor, const StorePtr& store, const std::string& location,
                     const TierPolicy& policy) {
  return std::make_shared<Tiered>(actor, store, location, policy);
}

}  // namespace tarn
