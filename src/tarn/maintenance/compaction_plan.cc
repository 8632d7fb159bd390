#include "tarn/maintenance/compaction_plan.h"

#include <algorithm>
#include <map>

#include "tarn/base/text.h"
#include "tarn/base/units.h"

namespace tarn {

CompactionPolicy CompactionPolicy::Of(const Properties& properties) {
  return {TargetFileSize(properties),
          std::max<int64_t>(2, GetNumber(properties, property::kDataFileThreshold, 2)),
          std::max<int64_t>(1, GetNumber(properties, property::kDeleteFileThreshold, 1))};
}

std::vector<CompactionGroup> PlanCompaction(std::span<const FileTask> tasks,
                                            const CompactionPolicy& policy) {
  struct Candidates {
    CompactionGroup group;
    int64_t small = 0;
    int64_t oversized = 0;
    int64_t with_deletes = 0;
  };
  std::map<std::string, Candidates> partitions;
  for (const FileTask& task : tasks) {
    const DataFile& file = *task.file;
    const bool small = file.size < policy.target_size * 3 / 4;
    // Writers do not divide a few hundred rows, however large they are.
    const bool oversized = file.size > policy.target_size * 9 / 5 && file.rows >= 1000 &&
                           file.size / file.rows * 200 < policy.target_size;
    const bool with_deletes = std::ssize(task.deletes) >= policy.min_deletes;
    if (!small && !oversized && !with_deletes) continue;
    Candidates& candidates = partitions[file.PartitionKey()];
    candidates.group.tasks.push_back(task);
    candidates.group.bytes += file.size;
    candidates.small += small;
    candidates.oversized += oversized;
    candidates.with_deletes += with_deletes;
  }
  std::vector<CompactionGroup> groups;
  for (auto& [key, candidates] : partitions) {
    std::vector<std::string> reasons;
    if (candidates.small >= policy.min_small_files)
      reasons.push_back(Counted(candidates.small, "small file"));
    if (candidates.oversized > 0)
      reasons.push_back(Counted(candidates.oversized, "oversized file"));
    if (candidates.with_deletes > 0)
      reasons.push_back(Counted(candidates.with_deletes, "file") + " with deletes");
    if (reasons.empty()) continue;
    candidates.group.reason = Join(reasons, ", ");
    groups.push_back(std::move(candidates.group));
  }
  std::ranges::stable_sort(groups, [](const CompactionGroup& a, const CompactionGroup& b) {
    return Compare(a.tasks[0].file->partition, b.tasks[0].file->partition) < 0;
  });
  return groups;
}

}  // namespace tarn
