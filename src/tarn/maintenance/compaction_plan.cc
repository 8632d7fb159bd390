#include "tarn/maintenance/compaction_plan.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "tarn/base/text.h"
#include "tarn/base/units.h"

namespace tarn {
namespace {

// The files of one partition, and which of them to take.
class PartitionPlanner {
 public:
  PartitionPlanner(std::span<const FileTask* const> tasks, const CompactionPolicy& policy,
                   const Timeline& timeline)
      : policy_(policy), timeline_(timeline) {
    const bool trusts_writers = TrustsWriters(tasks);
    for (const FileTask* task : tasks) {
      const DataFile& file = *task->file;
      written_ms_ = std::max(written_ms_, timeline.AddedMs(file));
      if (timeline.WasRewritten(file))
        rewritten_ms_ = std::max(rewritten_ms_, timeline.AddedMs(file));
      const Clustering& order = policy.clustering;
      const Candidate candidate{
          .task = task,
          .is_small = policy.IsSmall(file),
          // Writers do not divide a few hundred rows, however large they are.
          .is_oversized = file.size > policy.target_size * 9 / 5 && file.rows >= 1000 &&
                          file.size / file.rows * 200 < policy.target_size,
          .has_deletes = std::ssize(task->deletes) >= policy.min_deletes,
          .is_unordered = order.orders_rows() && !order.IsInOrder(file) &&
                          !(trusts_writers && file.sort_order_id == order.sort_order_id),
          // A new spec is no reason to rewrite a whole table unasked.
          .is_forced = policy.takes_all || (file.spec_id != policy.spec_id && !policy.patience)};
      if (candidate.is_small || candidate.MustGo()) {
        candidates_.push_back(candidate);
      } else if (const std::string_view cube = order.CubeOf(file);
                 !cube.empty() && order.IsTagged(file)) {
        cubes_[cube].tasks.push_back(*task);
        cubes_[cube].bytes += file.size;
      }
    }
  }

  // Empty if the partition is left as it is.
  CompactionGroup Plan(int64_t& changes_at_ms) {
    const auto has_come = [&](int64_t time_ms) {
      if (time_ms > timeline_.now_ms()) changes_at_ms = std::min(changes_at_ms, time_ms);
      return time_ms <= timeline_.now_ms();
    };
    const auto& patience = policy_.patience;
    const int64_t loose = std::ranges::count_if(
        candidates_, [](const Candidate& c) { return c.is_small || c.is_unordered; });
    const bool is_untidy = Count(&Candidate::is_small) >= 2 || Count(&Candidate::is_unordered) > 0;
    const bool is_settled = patience && is_untidy && has_come(written_ms_ + patience->settle_ms);
    const bool is_due = is_settled || (loose >= 2 && loose >= policy_.min_small_files) ||
                        Count(&Candidate::is_oversized) > 0 || Count(&Candidate::is_forced) > 0 ||
                        (!patience && Count(&Candidate::is_unordered) > 0) ||
                        (Count(&Candidate::has_deletes) > 0 &&
                         (!patience || has_come(rewritten_ms_ + patience->min_interval_ms)));
    CompactionGroup group;
    if (!is_due) return group;
    if (patience && !is_settled) SpareLargest();
    for (const Candidate& candidate : candidates_) {
      group.tasks.push_back(*candidate.task);
      group.bytes += candidate.task->file->size;
    }
    group.reason = Reason() + (is_settled ? ", settled" : "");
    if (Count(&Candidate::is_unordered) > 0) JoinSmallCubes(group);
    return group;
  }

 private:
  struct Candidate {
    bool MustGo() const { return is_oversized || has_deletes || is_unordered || is_forced; }

    const FileTask* task;
    bool is_small;
    bool is_oversized;
    bool has_deletes;
    bool is_unordered;
    bool is_forced;
  };

  int64_t Count(bool Candidate::* flag) const { return std::ranges::count_if(candidates_, flag); }

  // Whether a file that its writer sorted counts as being in order. Someone who asks for a sort
  // wants such files apart from each other too.
  bool TrustsWriters(std::span<const FileTask* const> tasks) const {
    const Clustering& order = policy_.clustering;
    if (!order.sort_order_id || policy_.patience) return order.sort_order_id.has_value();
    std::vector<FilePtr> untagged;
    for (const FileTask* task : tasks) {
      if (!order.IsTagged(*task->file)) untagged.push_back(task->file);
    }
    return order.Overlap(untagged) == 0;
  }

  // Leaves out a few small files that dwarf the rest, so that a partition that grows in small steps
  // is not copied whole at each.
  void SpareLargest() {
    const auto size = [](const Candidate& c) { return c.task->file->size; };
    int64_t total = 0;
    for (const Candidate& candidate : candidates_) total += size(candidate);
    for (int64_t spared = 0; spared < policy_.min_small_files / 4; ++spared) {
      const auto largest = std::ranges::max_element(candidates_, {}, size);
      if (candidates_.size() < 3 || largest->MustGo() ||
          size(*largest) <= 2 * (total - size(*largest)))
        return;
      total -= size(*largest);
      candidates_.erase(largest);
    }
  }

  // A filter reads part of every cube, so new rows take along the cubes that are not much larger
  // than they. Sizes then grow in steps, there are few cubes, and a row is rewritten few times.
  void JoinSmallCubes(CompactionGroup& group) const {
    auto cubes = cubes_ | std::views::values | std::ranges::to<std::vector>();
    std::ranges::sort(cubes, {}, &CompactionGroup::bytes);
    int64_t files = 0;
    for (const CompactionGroup& cube : cubes) {
      if (cube.bytes > group.bytes * 3 / 2 || group.bytes + cube.bytes > policy_.largest_group)
        break;
      std::ranges::copy(cube.tasks, std::back_inserter(group.tasks));
      group.bytes += cube.bytes;
      files += std::ssize(cube.tasks);
    }
    if (files > 0) group.reason += ", " + Counted(files, "poorly clustered file");
  }

  std::string Reason() const {
    std::vector<std::string> reasons;
    const auto add = [&](int64_t count, std::string_view noun, std::string_view rest = "") {
      if (count > 0) reasons.push_back(Counted(count, noun) + std::string(rest));
    };
    if (Count(&Candidate::is_small) >= 2) add(Count(&Candidate::is_small), "small file");
    add(Count(&Candidate::is_oversized), "oversized file");
    add(Count(&Candidate::has_deletes), "file", " with deletes");
    add(Count(&Candidate::is_unordered), "unsorted file");
    if (policy_.takes_all) reasons.emplace_back("full rewrite");
    return Join(reasons, ", ");
  }

  const CompactionPolicy& policy_;
  const Timeline& timeline_;
  std::vector<Candidate> candidates_;
  std::map<std::string_view, CompactionGroup> cubes_;  // Without the candidates.
  int64_t written_ms_ = 0;
  int64_t rewritten_ms_ = INT64_MIN / 2;
};

// Into equal groups, so that no last one is left with a single small file.
void AddWithinLimit(const CompactionGroup& group, int64_t largest, CompactionPlan& plan) {
  const int64_t count = 1 + (group.bytes - 1) / largest;
  plan.needs_second_pass |= count > 1;
  plan.groups.push_back({.reason = group.reason});
  for (const FileTask& task : group.tasks) {
    if (plan.groups.back().bytes > group.bytes / count)
      plan.groups.push_back({.reason = group.reason});
    plan.groups.back().tasks.push_back(task);
    plan.groups.back().bytes += task.file->size;
  }
}

}  // namespace

Timeline::Timeline(std::span<const Version> versions, int64_t now_ms)
    : now_ms_(now_ms), oldest_ms_(now_ms) {
  for (const Version& version : versions) {
    times_[version.id] = version.timestamp_ms;
    oldest_ms_ = std::min(oldest_ms_, version.timestamp_ms);
    if (!version.changes_rows) rewrites_.insert(version.id);
  }
}

int64_t Timeline::AddedMs(const DataFile& file) const {
  if (file.added_ms) return std::min(*file.added_ms, now_ms_);
  const auto found = times_.find(file.added_by);
  return std::min(found != times_.end() ? found->second : oldest_ms_, now_ms_);
}

CompactionPlan PlanCompaction(std::span<const FileTask> tasks, const CompactionPolicy& policy,
                              const Timeline& timeline, const TierView& tiers) {
  std::map<std::string, std::vector<const FileTask*>> partitions;
  for (const FileTask& task : tasks) {
    if (!IsCold(tiers, *task.file)) partitions[task.file->PartitionKey()].push_back(&task);
  }
  CompactionPlan plan;
  std::map<int, CompactionGroup> earlier_specs;
  for (const auto& [key, files] : partitions) {
    const CompactionGroup group =
        PartitionPlanner(files, policy, timeline).Plan(plan.changes_at_ms);
    if (group.tasks.empty()) continue;
    const int spec_id = group.tasks[0].file->spec_id;
    if (spec_id == policy.spec_id) {
      AddWithinLimit(group, policy.largest_group, plan);
      continue;
    }
    CompactionGroup& moving = earlier_specs[spec_id];
    std::ranges::copy(group.tasks, std::back_inserter(moving.tasks));
    moving.bytes += group.bytes;
  }
  std::ranges::stable_sort(plan.groups, [](const CompactionGroup& a, const CompactionGroup& b) {
    return Compare(a.tasks[0].file->partition, b.tasks[0].file->partition) < 0;
  });
  for (auto& [spec_id, group] : earlier_specs) {
    group.reason = Counted(std::ssize(group.tasks), "file") + " of an earlier partitioning";
    AddWithinLimit(group, policy.largest_group, plan);
    plan.needs_second_pass = true;
  }
  return plan;
}

}  // namespace tarn
