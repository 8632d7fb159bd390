#include "tarn/delta/log.h"

#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/problems.h"
#include "tarn/base/resources.h"
#include "tarn/delta/checkpoint_reader.h"
#include "tarn/delta/checkpoint_writer.h"
#include "tarn/storage/location.h"

namespace tarn::delta {
namespace {

// More commits than this are found by listing, and read from a checkpoint where there is one.
constexpr int64_t kShortTail = 20;

// A definition that cannot be read is blamed on the last commit that has one.
SnapshotPtr ReplayUpTo(const Log& log, const Snapshot& base, int64_t version) {
  const std::vector<Actions> commits = log.Read(base.version + 1, version);
  try {
    return Replay(base, commits, version);
  } catch (const Error& error) {
    const auto last = std::ranges::find_last_if(
        commits, [](const Actions& commit) { return commit.metadata.has_value(); });
    if (last.empty() || error.kind() != ErrorKind::kCorrupt) throw;
    throw error.In(log.CommitFile(version + 1 - std::ssize(last)));
  }
}

int ReadersFor(const Log& log, int64_t files) {
  if (IsRemote(log.location())) return 16;
  return files > kShortTail ? log.threads() : 1;
}

bool IsErased(const Actions& commit) {
  return commit.protocol && commit.protocol->reader_features.contains(kErasedFeature);
}

void Absorb(Actions& whole, Actions part) {
  if (part.protocol) whole.protocol = std::move(part.protocol);
  if (part.metadata) whole.metadata = std::move(part.metadata);
  whole.transactions.merge(part.transactions);
  whole.domains.merge(part.domains);
  std::ranges::move(part.adds, std::back_inserter(whole.adds));
  std::ranges::move(part.removes, std::back_inserter(whole.removes));
  std::ranges::move(part.sidecars, std::back_inserter(whole.sidecars));
}

// A checkpoint names each file once, so its files need no replay.
SnapshotPtr StateOf(Actions checkpoint, int64_t version) {
  const Snapshot base{.files = std::exchange(checkpoint.adds, {}),
                      .tombstones = std::exchange(checkpoint.removes, {})};
  return Replay(base, {&checkpoint, 1}, version);
}

}  // namespace

std::string Log::CommitFile(int64_t version) const {
  return fmt::format("{}/{:020}.json", folder(), version);
}

LogFiles Log::ListFrom(int64_t version) const {
  return LogFiles(store_->ListAfter(folder(), fmt::format("{:020}", version)));
}

std::vector<Actions> Log::Read(int64_t first, int64_t last) const {
  std::vector<Actions> commits = ReadOrMarkers(first, last);
  if (const auto marker = std::ranges::find_if(commits, IsErased); marker != commits.end())
    throw NotFound("{} was erased", CommitFile(first + (marker - commits.begin())));
  return commits;
}

std::vector<Actions> Log::ReadOrMarkers(int64_t first, int64_t last) const {
  std::vector<Actions> commits(std::max<int64_t>(last - first + 1, 0));
  ParallelFor(commits.size(), ReadersFor(*this, std::ssize(commits)), [&](size_t i) {
    const std::string file = CommitFile(first + static_cast<int64_t>(i));
    commits[i] = Reading(file, [&] { return ParseActions(store_->Get(file)); });
  });
  return commits;
}

Actions Log::ReadCheckpoint(std::span<const ObjectInfo> parts) const {
  Actions whole;
  const auto read_all = [&](const std::vector<std::string>& files) {
    std::vector<Actions> read(files.size());
    ParallelFor(files.size(), threads_, [&](size_t i) {
      read[i] = Reading(files[i], [&] {
        return files[i].ends_with(".json") ? ParseActions(store_->Get(files[i]))
                                           : ReadCheckpointFile(*store_, files[i]);
      });
    });
    for (Actions& part : read) Absorb(whole, std::move(part));
  };
  read_all(parts | std::views::transform(&ObjectInfo::location) | std::ranges::to<std::vector>());
  for (std::string& sidecar : whole.sidecars)
    sidecar = fmt::format("{}/_sidecars/{}", folder(), BaseName(LocationOf(sidecar, ".")));
  read_all(std::vector(whole.sidecars));
  return whole;
}

std::optional<int64_t> Log::LastCheckpoint() const {
  try {
    const Json hint = ParseJson(store_->Get(folder() + "/_last_checkpoint"));
    if (hint.contains("version") && hint["version"].is_number_unsigned())
      return hint["version"].get<int64_t>();
  } catch (const Error& error) {
    if (!IsDamage(error)) throw;
  }
  return std::nullopt;
}

SnapshotPtr Log::Load(const LogFiles& files, int64_t version) const {
  std::optional<Error> damage;
  SnapshotPtr base;
  for (auto each = files.checkpoints.upper_bound(version);
       !base && each != files.checkpoints.begin();) {
    --each;
    try {
      base = StateOf(ReadCheckpoint(each->second), each->first);
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      damage = damage.value_or(error);
    }
  }
  if (!base) base = std::make_shared<const Snapshot>();
  // A listing may miss a file that came while it was made, so the store has the last word.
  for (int64_t next = base->version + 1; next <= version; ++next) {
    if (files.commits.contains(next) || store_->Stat(CommitFile(next))) continue;
    throw damage
        ? Corrupt("{}", damage->what())
        : Corrupt("the log lacks {}, and no checkpoint stands in for it", CommitFile(next));
  }
  if (base->version == version) return base;
  return ReplayUpTo(*this, *base, version);
}

SnapshotPtr Log::LoadLatest() const {
  if (const auto hint = LastCheckpoint()) {
    try {
      if (const LogFiles files = ListFrom(*hint); !files.checkpoints.empty())
        return Load(files, files.latest());
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
    }
  }
  const LogFiles files = ListFrom(0);
  if (files.latest() < 0) throw NotFound("there is no Delta log in {}", folder());
  return Load(files, files.latest());
}

SnapshotPtr Log::CatchUp(const Stamped& known) const {
  const int64_t from = known.snapshot->version;
  int64_t last = from;
  while (last - from <= kShortTail && store_->Stat(CommitFile(last + 1))) ++last;
  // Asked last, this also shows that no clean-up has removed a later commit.
  const auto own = store_->Stat(CommitFile(from));
  if (!own || own->modified_ms != known.modified_ms || last - from > kShortTail) return nullptr;
  if (last == from) return known.snapshot;
  return RollForward(*known.snapshot, last);
}

SnapshotPtr Log::RollForward(const Snapshot& from, int64_t version) const {
  try {
    return ReplayUpTo(*this, from, version);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return nullptr;
  }
}

SnapshotPtr Log::Latest() {
  std::unique_lock lock(mutex_);
  const Stamped known = latest_;
  lock.unlock();
  SnapshotPtr snapshot = known.snapshot ? CatchUp(known) : nullptr;
  if (snapshot && snapshot == known.snapshot) return snapshot;
  if (!snapshot) {
    snapshot = LoadLatest();
    lock.lock();
    latest_ = {};
    earlier_ = nullptr;
    lock.unlock();
  }
  Remember(snapshot);
  return snapshot;
}

void Log::Remember(const SnapshotPtr& snapshot) {
  const auto file = store_->Stat(CommitFile(snapshot->version));
  const std::scoped_lock lock(mutex_);
  if (file && (!latest_.snapshot || latest_.snapshot->version < snapshot->version))
    latest_ = {snapshot, file->modified_ms};
}

SnapshotPtr Log::At(int64_t version) {
  std::unique_lock lock(mutex_);
  if (latest_.snapshot && latest_.snapshot->version == version) return latest_.snapshot;
  SnapshotPtr snapshot = earlier_;
  lock.unlock();
  if (snapshot && snapshot->version == version) return snapshot;
  const bool is_near =
      snapshot && snapshot->version < version && version - snapshot->version <= kShortTail;
  snapshot = is_near ? RollForward(*snapshot, version) : nullptr;
  if (!snapshot) snapshot = Load(ListFrom(0), version);
  lock.lock();
  return earlier_ = snapshot;
}

void Log::Extend(History& history, const LogFiles& files, int64_t last) const {
  constexpr int64_t kAtOnce = 512;
  int64_t first = last + 1;
  if (history.events.empty()) {
    while (files.commits.contains(first - 1)) --first;
    const auto oldest = files.checkpoints.lower_bound(first - 1);
    history.first_replayable = first == 0                          ? 0
                               : oldest == files.checkpoints.end() ? last
                                                                   : std::min(oldest->first, last);
    if (first > 0 && oldest != files.checkpoints.end())
      history.first_checkpoint = oldest->second[0].location;
    // A checkpoint may outlast its commit.
    if (history.first_replayable < first)
      history.events.push_back(Summarize(
          first - 1, {},
          oldest == files.checkpoints.end() ? 0 : oldest->second[0].modified_ms.value_or(0)));
  } else {
    first = history.events.back()->version.id + 1;
  }
  for (int64_t version = first; version <= last;) {
    for (const Actions& commit : ReadOrMarkers(version, std::min(last, version + kAtOnce - 1))) {
      const auto file = files.commits.find(version);
      int64_t ms = file == files.commits.end() ? 0 : file->second.modified_ms.value_or(0);
      // The times of files need not ascend.
      if (!history.events.empty())
        ms = std::max(ms, history.events.back()->version.timestamp_ms + 1);
      if (IsErased(commit)) {
        const auto next = files.checkpoints.upper_bound(version);
        history.first_replayable =
            next == files.checkpoints.end() ? last : std::min(next->first, last);
      }
      history.events.push_back(Summarize(version++, commit, ms));
    }
  }
}

History Log::HistoryUpTo(int64_t version) {
  std::unique_lock lock(mutex_);
  History history = history_;
  const std::optional<int64_t> known_stamp = history_stamp_;
  lock.unlock();
  const auto stamp = [&] {
    return store_->Stat(CommitFile(history.events[0]->version.id))
        .and_then(&ObjectInfo::modified_ms);
  };
  std::optional<int64_t> first_ms = history.events.empty() ? std::nullopt : stamp();
  // A clean-up that was cut off may have taken a version's checkpoint and left its commit.
  if (!history.first_checkpoint.empty() && !store_->Stat(history.first_checkpoint))
    first_ms.reset();
  // A history that ended before its first checkpoint took its own end for that.
  if (first_ms && history.first_replayable == history.events.back()->version.id &&
      history.first_replayable < version)
    first_ms.reset();
  if (!first_ms || first_ms != known_stamp) history = {};
  if (history.events.empty() || history.events.back()->version.id < version) {
    Extend(history, ListFrom(history.events.empty() ? 0 : history.events.back()->version.id + 1),
           version);
    if (!first_ms || first_ms != known_stamp) first_ms = stamp();
    lock.lock();
    history_ = history;
    history_stamp_ = first_ms;
    lock.unlock();
  }
  std::erase_if(history.events, [&](const EventPtr& event) { return event->version.id > version; });
  return history;
}

void Log::WriteCheckpoint(const Snapshot& snapshot, int64_t now_ms) const {
  const Checkpoint checkpoint = EncodeCheckpoint(snapshot, now_ms);
  try {
    store_->PutIfAbsent(fmt::format("{}/{:020}.checkpoint.parquet", folder(), snapshot.version),
                        checkpoint.bytes);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kAlreadyExists) throw;
    return;
  }
  if (const auto last = LastCheckpoint();
      last > snapshot.version && store_->Stat(CommitFile(*last)))
    return;
  const Json hint = {{"version", snapshot.version},
                     {"size", checkpoint.actions},
                     {"sizeInBytes", checkpoint.bytes.size()},
                     {"numOfAddFiles", snapshot.files.size()}};
  store_->Overwrite(folder() + "/_last_checkpoint", hint.dump() + "\n");
}

int64_t Log::CountRemembered() {
  const std::scoped_lock lock(mutex_);
  int64_t count = std::ssize(history_.events);
  for (const SnapshotPtr& snapshot : {latest_.snapshot, earlier_}) {
    if (snapshot) count += std::ssize(snapshot->files) + std::ssize(snapshot->tombstones);
  }
  return count;
}

}  // namespace tarn::delta
