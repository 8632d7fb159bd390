// Decides what to compact.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tarn/maintenance/clustering.h"
#include "tarn/maintenance/tier_view.h"

namespace tarn {

// What holds back a compaction that nobody asked for.
struct Patience {
  int64_t settle_ms = 0;        // A partition unwritten for so long compacts from two small files.
  int64_t min_interval_ms = 0;  // Between the rewrites of a partition that deletes alone set off.
};

struct CompactionPolicy {
  int64_t target_size = 0;
  int64_t min_small_files = 2;  // In one partition.
  int64_t min_deletes = 1;      // Delete files on one data file.
  int spec_id = 0;              // The table's current one.
  Clustering clustering;
  bool takes_all = false;
  int64_t largest_group = INT64_MAX;  // In bytes.
  std::optional<Patience> patience;

  int64_t small_below() const { return target_size * 3 / 4; }
  // Whether a group's rows have to be decoded and ordered, and not only packed.
  bool Sorts(const DataFile& input) const {
    return clustering.orders_rows() || input.spec_id != spec_id;
  }
  bool IsSmall(const DataFile& file) const { return file.size < small_below(); }
};

// When files were added, as far as the retained snapshots tell.
class Timeline {
 public:
  Timeline(std::span<const Version> versions, int64_t now_ms);

  int64_t now_ms() const { return now_ms_; }
  // At the latest.
  int64_t AddedMs(const DataFile& file) const;
  bool WasRewritten(const DataFile& file) const { return rewrites_.contains(file.added_by); }

 private:
  int64_t now_ms_;
  int64_t oldest_ms_;
  std::unordered_map<SnapshotId, int64_t> times_;
  std::set<SnapshotId> rewrites_;
};

// Files that are rewritten together, into files of the target size. They are of one partition, or
// of one earlier spec.
struct CompactionGroup {
  std::vector<FileTask> tasks;
  int64_t bytes = 0;
  std::string reason;
};

struct CompactionPlan {
  std::vector<CompactionGroup> groups;
  // Whether the outputs of different groups may meet in one partition, and qualify together.
  bool needs_second_pass = false;
  int64_t changes_at_ms = INT64_MAX;  // When time alone may give another plan.
};

// Reads no storage and changes nothing, so dry runs and health reports call it freely. It takes no
// cold file. A group leaves at most one small file in a partition, and none with deletes or out of
// order, so its outputs never qualify again under the same policy.
CompactionPlan PlanCompaction(std::span<const FileTask> tasks, const CompactionPolicy& policy,
                              const Timeline& timeline, const TierView& tiers);

}  // namespace tarn
