// One table's log in storage. It remembers what it has read, so that a later look reads only what
// is new. Thread-safe.
#pragma once

#include <mutex>

#include "tarn/delta/history.h"
#include "tarn/delta/log_files.h"
#include "tarn/delta/snapshot.h"

namespace tarn::delta {

// A reader feature that no engine has. It marks a commit whose contents were erased.
inline constexpr const char* kErasedFeature = "erasedByTarn";

class Log {
 public:
  Log(StorePtr store, std::string location, int threads = 1)
      : store_(std::move(store)), location_(std::move(location)), threads_(threads) {}

  ObjectStore& store() const { return *store_; }
  const std::string& location() const { return location_; }
  int threads() const { return threads_; }
  std::string folder() const { return location_ + std::string(kLogFolder); }
  std::string CommitFile(int64_t version) const;

  // Throws kNotFound if the folder holds no log.
  SnapshotPtr Latest();
  SnapshotPtr At(int64_t version);
  // Both ends are included. Throws kNotFound if one of the commits is gone, or was erased.
  std::vector<Actions> Read(int64_t first, int64_t last) const;
  // With the actions of its sidecars, whose files are then in `sidecars`.
  Actions ReadCheckpoint(std::span<const ObjectInfo> parts) const;
  History HistoryUpTo(int64_t version);

  // What `_last_checkpoint` says, if it is whole.
  std::optional<int64_t> LastCheckpoint() const;
  void WriteCheckpoint(const Snapshot& snapshot, int64_t now_ms) const;

  // Spares reading a commit of this process again.
  void Remember(const SnapshotPtr& snapshot);
  // A measure of its memory.
  int64_t CountRemembered();

 private:
  // With the time of its commit's file, which tells if the log has been replaced since.
  struct Stamped {
    SnapshotPtr snapshot;
    std::optional<int64_t> modified_ms;
  };

  std::vector<Actions> ReadOrMarkers(int64_t first, int64_t last) const;
  LogFiles ListFrom(int64_t version) const;
  // Each gives null if the state has to be loaded anew.
  SnapshotPtr CatchUp(const Stamped& known) const;
  SnapshotPtr RollForward(const Snapshot& from, int64_t version) const;
  SnapshotPtr Load(const LogFiles& files, int64_t version) const;
  SnapshotPtr LoadLatest() const;
  void Extend(History& history, const LogFiles& files, int64_t last) const;

  const StorePtr store_;
  const std::string location_;
  const int threads_;
  std::mutex mutex_;
  Stamped latest_;
  SnapshotPtr earlier_;  // The last one that At gave.
  History history_;
  std::optional<int64_t> history_stamp_;
};

}  // namespace tarn::delta
