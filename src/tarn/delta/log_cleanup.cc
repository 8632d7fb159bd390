#include "tarn/delta/log_cleanup.h"

#include <ranges>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/problems.h"
#include "tarn/base/units.h"

namespace tarn::delta {
namespace {

// For as long as this, a writer may still be at work on what it began.
constexpr int64_t kWriterLifeMs = kDayMs;

bool IsSidecar(const ObjectInfo& file) {
  return file.location.contains("/_sidecars/") && file.location.ends_with(".parquet");
}

std::set<std::string> SidecarsFrom(const Log& log, const LogFiles& files, int64_t version) {
  std::set<std::string> named;
  for (auto each = files.checkpoints.lower_bound(version); each != files.checkpoints.end();
       ++each) {
    for (std::string& sidecar : log.ReadCheckpoint(each->second).sidecars)
      named.insert(std::move(sidecar));
  }
  return named;
}

// The files below `version`, and the sidecars from before `until_ms` that no later one names.
std::vector<ObjectInfo> FilesBelow(const Log& log, std::span<const ObjectInfo> files,
                                   int64_t version, int64_t until_ms) {
  std::set<std::string> named;
  if (std::ranges::any_of(files, IsSidecar))
    named = SidecarsFrom(log, LogFiles({files.begin(), files.end()}), version);
  std::vector<ObjectInfo> below;
  std::ranges::copy_if(files, std::back_inserter(below), [&](const ObjectInfo& file) {
    if (IsSidecar(file))
      return !named.contains(file.location) && file.modified_ms.value_or(INT64_MAX) < until_ms;
    return VersionOfFile(file.location).value_or(version) < version;
  });
  std::ranges::sort(below, {}, &ObjectInfo::location);
  return below;
}

}  // namespace

std::vector<std::string> ObsoleteLogFiles(const Log& log, std::span<const ObjectInfo> files,
                                          int64_t first_kept, int64_t now_ms) {
  const LogFiles listed({files.begin(), files.end()});
  for (auto each = listed.checkpoints.upper_bound(first_kept);
       each != listed.checkpoints.begin();) {
    --each;
    const auto below = FilesBelow(log, files, each->first, now_ms - kWriterLifeMs);
    try {
      // It is about to become the only way to its version.
      if (!below.empty() && !log.ReadCheckpoint(each->second).metadata) continue;
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      continue;
    }
    return below | std::views::transform(&ObjectInfo::location) | std::ranges::to<std::vector>();
  }
  return {};
}

void EraseLogBefore(const Log& log, const Snapshot& snapshot, int64_t now_ms) {
  log.WriteCheckpoint(snapshot, now_ms);
  const std::string marker =
      ToJsonLines({.info = CommitInfo{.operation = "ERASED"},
                   .protocol = Protocol{3, 7, {kErasedFeature}, {kErasedFeature}}});
  for (const ObjectInfo& file :
       FilesBelow(log, log.store().List(log.folder()), snapshot.version, INT64_MAX)) {
    // A writer that read an earlier version would commit into a gap, where no reader looks.
    const bool is_recent_commit =
        file.location == log.CommitFile(VersionOfFile(file.location).value_or(-1)) &&
        file.modified_ms.value_or(INT64_MAX) > now_ms - kWriterLifeMs;
    is_recent_commit ? log.store().Overwrite(file.location, marker)
                     : log.store().Delete(file.location);
  }
}

}  // namespace tarn::delta
