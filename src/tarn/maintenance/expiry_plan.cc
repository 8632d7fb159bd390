#include "tarn/maintenance/expiry_plan.h"

#include <unordered_map>
#include <unordered_set>

#include "tarn/base/units.h"

namespace tarn {

namespace {

// A writer that has been silent for this long while others wrote is taken to be gone.
constexpr int64_t kMarkerLifeMs = 30 * kDayMs;

// The streaming writers that have noted their progress in this snapshot.
std::vector<std::string> WritersOf(const Version& version) {
  std::vector<std::string> writers;
  for (const auto& [key, value] : version.summary) {
    if (key.starts_with("kafka.connect.offsets") || key.starts_with(kBookmarkPrefix))
      writers.push_back(key);
    if (key == "flink.job-id")
      writers.push_back(value + GetText(version.summary, "flink.operator-id", ""));
    if (key == "spark.sql.streaming.queryId") writers.push_back(value);
  }
  return writers;
}

// Such writers resume by walking from the head to their latest snapshot, so the way must be whole.
int64_t LengthWithMarkers(std::span<const Version* const> line, int64_t now_ms) {
  std::unordered_set<std::string> seen;
  int64_t length = 0;
  bool is_last_write = true;
  for (int64_t count = 0; const Version* version : line) {
    ++count;
    for (const std::string& writer : WritersOf(*version)) {
      if (seen.insert(writer).second &&
          (is_last_write || now_ms - version->timestamp_ms <= kMarkerLifeMs))
        length = count;
    }
    is_last_write &= !version->changes_rows;
  }
  return length;
}

}  // namespace

alter::Expire PlanExpiry(std::span<const Version> versions, const std::map<std::string, Ref>& refs,
                         const RetentionPolicy& policy, int64_t now_ms) {
  std::unordered_map<SnapshotId, const Version*> by_id;
  for (const Version& version : versions) by_id[version.id] = &version;
  const auto find = [&](std::optional<SnapshotId> id) {
    return id && by_id.contains(*id) ? by_id[*id] : nullptr;
  };
  // The clocks of writers differ, and an age of zero should still take all.
  const auto is_within = [&](const Version& version, int64_t age_ms) {
    return age_ms > 0 && now_ms - version.timestamp_ms <= age_ms;
  };

  alter::Expire plan;
  std::unordered_set<SnapshotId> kept;
  std::unordered_set<SnapshotId> led_to;
  for (const auto& [name, ref] : refs) {
    const Version* head = find(ref.snapshot);
    if (head == nullptr) continue;
    if (name != kMainBranch &&
        !is_within(*head, ref.max_ref_age_ms.value_or(policy.max_ref_age_ms))) {
      plan.refs.push_back(name);
      continue;
    }
    kept.insert(head->id);
    if (!ref.is_branch) continue;
    std::vector<const Version*> line;
    for (const Version* version = head; version != nullptr && line.size() < versions.size();
         version = find(version->parent))
      line.push_back(version);
    int64_t length = std::max(ref.min_snapshots.value_or(policy.min_snapshots),
                              policy.keeps_markers ? LengthWithMarkers(line, now_ms) : 0);
    // One snapshot with a wrong time does not take its young ancestors with it.
    for (int64_t i = 0; i < std::ssize(line); ++i) {
      if (is_within(*line[i], ref.max_snapshot_age_ms.value_or(policy.max_snapshot_age_ms)))
        length = std::max(length, i + 1 + policy.counts_from_successor);
    }
    for (int64_t i = 0; const Version* version : line)
      (i++ < length ? kept : led_to).insert(version->id);
  }
  for (const Version& version : versions) {
    if (!kept.contains(version.id) &&
        (led_to.contains(version.id) || !is_within(version, policy.max_snapshot_age_ms)))
      plan.snapshots.push_back(version.id);
  }
  return plan;
}

}  // namespace tarn
