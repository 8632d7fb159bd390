// What Tarn knows about single files that their tables do not: when they were read, where an
// inventory saw them, and since when they are marked as orphans. Locations are canonical.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tarn/catalog/actor.h"
#include "tarn/table/table.h"
#include "tarn/table/tier.h"

namespace tarn {

// An inventory's word on one file.
struct Sighting {
  Tier tier = Tier::kFrequent;
  int64_t time_ms = 0;
};

struct FileUse {
  std::optional<int64_t> read_ms;
  std::optional<Sighting> sighting;
};

struct TierFolder {
  std::string folder;
  Tier tier = Tier::kInfrequent;
  bool is_current = true;  // An earlier folder may still hold files.
};

enum class ReplicaState { kUnderWay, kCurrent, kGone };

class FileRecords {
 public:
  explicit FileRecords(const Actor& actor) : actor_(actor) {}

  // A time that is less than `resolution_ms` after the stored one is not worth a write.
  void NoteReads(const std::string& table_location, std::span<const std::string> locations,
                 int64_t time_ms, int64_t resolution_ms) const;
  // By the location of each table that has tiers, a number that grows when reads are noted.
  std::map<std::string, int64_t> ReadCounts() const;
  // Returns how many of the files lie in a table's folder. The others are left out.
  int64_t NoteSightings(std::span<const std::pair<std::string, Sighting>> files) const;
  // Of the locations from `first` to `last`.
  std::map<std::string, FileUse> Uses(const std::string& first, const std::string& last) const;

  // Since when reads of the table at `location` are noted. With nothing, that has ended.
  void SetWatchedSince(const std::string& location, std::optional<int64_t> time_ms) const;
  std::optional<int64_t> WatchedSince(const std::string& location) const;

  // The orphans under a folder, each with the time at which it was marked.
  std::map<std::string, int64_t> Marks(const std::string& folder) const;
  void SetMarks(const std::string& folder, const std::map<std::string, int64_t>& marks) const;

  // The table's files that expiry has let go, each with its size and since when.
  std::vector<ObjectInfo> Deferred(const Table& table) const;
  void Defer(const Table& table, std::span<const ObjectInfo> files) const;
  void EndDeferral(std::span<const std::string> locations) const;

  // For files that have been deleted.
  void Forget(std::span<const std::string> locations) const;

  // The locations of a table's replicas, each with whether it has just the table's snapshots.
  std::map<std::string, bool> Replicas(const Table& table) const;
  void NoteReplica(const Table& table, const std::string& location, ReplicaState state) const;

  std::vector<TierFolder> TierFolders() const;
  // Throws if the folder overlaps a table's, or that of another tier.
  void SetTierFolder(Tier tier, const std::string& folder) const;

 private:
  const Actor& actor_;
};

// Gives new data files the storage class that the policy calls for.
StorePtr InClassOf(const StorePtr& store, const TierPolicy& policy);
// The store of a table that has tiers. It also notes the files that are opened, when it is let go.
StorePtr TieredStore(const Actor& actor, const StorePtr& store, const std::string& location,
                     const TierPolicy& policy);

}  // namespace tarn
