#include "tarn/maintenance/health.h"

#include <ranges>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/maintenance/optimize.h"
#include "tarn/maintenance/optimizers.h"
#include "tarn/table/history.h"

namespace tarn {
namespace {

double Share(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / whole : 0;
}

class Diagnosis {
 public:
  explicit Diagnosis(const Job& job)
      : job_(job),
        table_(*job.table()),
        name_(table_.name().ToString()),
        versions_(table_.versions()) {
    try {
      outlook_ = Foresee(job, {});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      Find("settings", true, fmt::format("compaction cannot run: {}", error.what()),
           {"correct what `tarn optimizer get " + name_ + "` shows"});
      outlook_.policy.target_size = TargetSizeOf(job);
    }
    for (const ScanPlan plan = table_.Plan(table_.Head(), {}); const FileTask& task : plan.tasks) {
      partitions_[task.file->PartitionKey()].push_back(task.file);
      deletes_.insert(task.deletes.begin(), task.deletes.end());
      ++health_.data_files;
      health_.bytes += task.file->size;
      health_.rows += task.file->rows;
    }
  }

  Health Make() {
    CheckSmallFiles();
    CheckDeletes();
    CheckClustering();
    CheckMetadata();
    CheckSkew();
    CheckFreshness();
    CheckOptimizers();
    std::ranges::stable_partition(
        health_.findings, [](const Finding& finding) { return finding.severity == "warning"; });
    return health_;
  }

 private:
  struct Remedy {
    std::string text;
    Cure cure = Cure::kNone;
    std::string optimizer;
  };

  void Find(std::string check, bool is_serious, std::string message, Remedy remedy) {
    health_.findings.push_back({std::move(check), is_serious ? "warning" : "info",
                                std::move(message), std::move(remedy.text), remedy.cure,
                                std::move(remedy.optimizer)});
  }

  Remedy Compacting() const {
    if (!outlook_.plan.groups.empty()) return {"tarn optimize " + name_, Cure::kOptimize};
    // The table's own thresholds keep a plain run from doing anything.
    if (outlook_.cold.files == 0)
      return {fmt::format("tarn optimize {} --full", name_), Cure::kOptimizeAll};
    return {
        fmt::format(
            "the files are cold, and wait until they are read; or tarn optimize {} --include-cold",
            name_),
        Cure::kOptimizeCold};
  }

  void CheckSmallFiles() {
    int64_t surplus = 0;  // A partition may well end in one small file.
    for (const auto& [key, files] : partitions_) {
      const int64_t small = std::ranges::count_if(
          files, [&](const FilePtr& file) { return outlook_.policy.IsSmall(*file); });
      health_.small_files += small;
      surplus += std::max<int64_t>(small - 1, 0);
    }
    health_.small_file_share = Share(health_.small_files, health_.data_files);
    if (surplus >= 4 && Share(surplus, health_.data_files) >= 0.2) {
      Find("small-files", surplus >= 20 && Share(surplus, health_.data_files) >= 0.5,
           fmt::format("{} of {} are small, and merging would save {}",
                       FormatCount(health_.small_files), Counted(health_.data_files, "data file"),
                       FormatCount(surplus)),
           Compacting());
    }
  }

  void CheckDeletes() {
    int64_t rows = 0;
    for (const FilePtr& file : deletes_) rows += file->rows;
    health_.delete_files = std::ssize(deletes_);
    health_.delete_burden = Share(rows, health_.rows);
    if (deletes_.empty()) return;
    Find("deletes", health_.delete_burden >= 0.1 || deletes_.size() >= 100,
         fmt::format("scans apply {} with {}, {:.1f}% of the stored rows",
                     Counted(health_.delete_files, "delete file"), Counted(rows, "delete"),
                     100 * health_.delete_burden),
         Compacting());
  }

  void CheckClustering() {
    const Clustering& order = outlook_.policy.clustering;
    if (!order.orders_rows()) return;
    double weighted = 0;
    int64_t compared = 0;
    for (const auto& [key, files] : partitions_) {
      if (files.size() < 2) continue;
      weighted += order.Overlap(files) * std::ssize(files);
      compared += std::ssize(files);
    }
    const double overlap =
        health_.clustering_overlap.emplace(compared > 0 ? weighted / compared : 0);
    if (overlap < 0.5 || compared < 3) return;
    Find("clustering", compared >= 10,
         fmt::format("a file overlaps {:.0f}% of the others in its partition, so filters on the "
                     "keys skip few",
                     100 * overlap),
         Compacting());
  }

  void CheckMetadata() {
    health_.snapshots = std::ssize(versions_);
    const RetentionPolicy policy =
        Optimizer::Of(job_.catalog(), table_, OptimizerType::kRetention).retention(table_);
    const int64_t expired =
        std::ssize(PlanExpiry(versions_, table_.refs(), policy, job_.NowMs()).snapshots);
    if (expired >= 10 && 2 * expired >= health_.snapshots) {
      Find("snapshots", expired >= 1000,
           fmt::format("{} of {} have outlived their retention", FormatCount(expired),
                       Counted(health_.snapshots, "snapshot")),
           IsCollectable(table_)
               ? Remedy{"tarn vacuum " + name_, Cure::kVacuum}
               : Remedy{"set gc.enabled to true once nothing else uses the table's files"});
    } else if (health_.snapshots >= 1000) {
      Find("snapshots", health_.snapshots >= 10'000,
           fmt::format("every load and commit handles {}", Counted(health_.snapshots, "snapshot")),
           {fmt::format("commit less often, or shorten their retention: tarn optimizer set {} "
                        "--type retention SnapshotRetentionDays=1",
                        name_)});
    }
    const auto head = table_.Head().snapshot;
    const MetadataCounts counts = head ? table_.files()->Count(*head) : MetadataCounts();
    health_.manifests = counts.manifests;
    if (counts.surplus_manifests >= 20)
      Find("manifests", counts.surplus_manifests >= 200,
           fmt::format("every scan opens up to {}", Counted(counts.manifests, "manifest")),
           {"tarn optimize " + name_, Cure::kOptimize});
  }

  void CheckSkew() {
    health_.partitions = std::ssize(partitions_);
    if (partitions_.empty()) return;
    std::vector<std::pair<int64_t, const DataFile*>> sizes;
    for (const auto& [key, files] : partitions_) {
      sizes.emplace_back(0, files[0].get());
      for (const FilePtr& file : files) sizes.back().first += file->rows;
    }
    std::ranges::sort(sizes);
    const auto [most, file] = sizes.back();
    health_.partition_skew = Share(most, std::max<int64_t>(sizes[(sizes.size() - 1) / 2].first, 1));
    if (sizes.size() < 3 || health_.partition_skew < 10) return;
    Find("partition-skew", sizes.size() >= 10 && 2 * most > health_.rows,
         fmt::format("the partition {} has {:.0f} times the rows of the median one",
                     table_.Spec(file->spec_id).Describe(file->partition), health_.partition_skew),
         {fmt::format("divide it with ALTER TABLE {} ADD PARTITION FIELD bucket(...), or partition "
                      "by another column",
                      name_)});
  }

  // A table is late by its own rhythm.
  void CheckFreshness() {
    std::vector<int64_t> gaps;
    for (const Version& version : MainVersions(table_)) {
      if (!version.changes_rows) continue;
      if (health_.last_write_ms) gaps.push_back(version.timestamp_ms - *health_.last_write_ms);
      health_.last_write_ms = version.timestamp_ms;
    }
    if (gaps.size() < 4) return;
    const int64_t longest = std::ranges::max(gaps | std::views::reverse | std::views::take(100));
    const int64_t silence = job_.NowMs() - *health_.last_write_ms;
    if (silence > std::max(3 * longest, kHourMs)) {
      Find("freshness", false,
           fmt::format("the last write was {} ago, and writes used to come at most {} apart",
                       FormatDuration(silence), FormatDuration(longest)),
           {"check the job that writes to " + name_});
    }
  }

  void CheckOptimizers() {
    const OptimizerStore store = job_.catalog().optimizers();
    if (const auto pause = store.FindPause(Scope::Of(table_)))
      Find("paused", true, "maintenance is paused on " + pause->on.ToString(),
           pause->is_table() ? Remedy{"tarn maintenance resume " + name_, Cure::kResumeTable}
                             : Remedy{"tarn maintenance resume", Cure::kResumeAll});
    if (const std::string warning = job_.catalog().RivalWarning(table_); !warning.empty())
      Find("other-optimizers", true, warning,
           {"leave each job to one service: turn it off there, or with tarn optimizer delete " +
            name_});
    for (const auto type : kRunTypes) {
      const auto runs = store.Runs(table_, NameOf(type), "", {.limit = 1});
      if (!runs.empty() && runs[0].status == "failed")
        Find("failed-run", true,
             fmt::format("the last {} run failed: {}", runs[0].type, runs[0].error),
             {fmt::format("mend the cause, then tarn optimizer run {} --type {}", name_,
                          runs[0].type),
              Cure::kRunAgain, runs[0].type});
    }
  }

  const Job& job_;
  const Table& table_;
  std::string name_;
  std::vector<Version> versions_;
  CompactionOutlook outlook_;
  std::map<std::string, std::vector<FilePtr>> partitions_;
  std::unordered_set<FilePtr> deletes_;
  Health health_;
};

}  // namespace

Health Diagnose(const Job& job) { return Diagnosis(job).Make(); }

Finding Unreadable(const TableName& table, const std::exception& failure) {
  return {"unreadable", "warning", failure.what(), "tarn check " + table.ToString()};
}

int64_t TargetSizeOf(const Job& job) {
  try {
    return PolicyOf(job, {}).target_size;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    return TargetFileSize(job.table()->properties());
  }
}

}  // namespace tarn
