#include "tarn/maintenance/expiry_plan.h"

#include <unordered_map>
#include <unordered_set>

namespace tarn {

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
    bool keeps = true;
    int64_t count = 0;
    for (const Version* version = head;
         ref.is_branch && version != nullptr && count < std::ssize(versions);
         version = find(version->parent), ++count) {
      keeps = keeps &&
              (count < ref.min_snapshots.value_or(policy.min_snapshots) ||
               is_within(*version, ref.max_snapshot_age_ms.value_or(policy.max_snapshot_age_ms)));
      (keeps ? kept : led_to).insert(version->id);
    }
  }
  for (const Version& version : versions) {
    if (!kept.contains(version.id) &&
        (led_to.contains(version.id) || !is_within(version, policy.max_snapshot_age_ms)))
      plan.snapshots.push_back(version.id);
  }
  return plan;
}

}  // namespace tarn
