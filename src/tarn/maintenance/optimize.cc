#include "tarn/maintenance/optimize.h"

#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/engine/filter_binding.h"
#include "tarn/maintenance/binpack.h"
#include "tarn/maintenance/late_deletes.h"
#include "tarn/maintenance/optimizers.h"
#include "tarn/maintenance/sort_rewrite.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

// What one commit takes, and so the most work that a failure can waste.
constexpr int64_t kFilesOfAPart = 20;  // Of the target size.
constexpr size_t kGroupsOfAPart = 500;

CompactionPolicy PolicyOf(const Job& job, const OptimizeRequest& request) {
  const Table& table = *job.table();
  const Optimizer optimizer = Optimizer::Of(job.catalog(), table, OptimizerType::kCompaction);
  Strategy strategy = request.strategy;
  if (strategy == Strategy::kBinpack && !request.columns.empty())
    throw Invalid("binpack takes no columns").Hint("use the strategy sort or z-order");
  if (strategy == Strategy::kAuto) strategy = ParseStrategy(optimizer.Text("Strategy"));
  if (strategy == Strategy::kAuto)
    strategy = ParseStrategy(GetText(table.properties(), property::kCompactionStrategy, "auto"));
  if (strategy == Strategy::kBinpack && !request.columns.empty()) strategy = Strategy::kSort;

  CompactionPolicy policy{
      .target_size =
          std::clamp<int64_t>(Scaled(optimizer.Number("TargetFileSizeMB"), kMiB), 1, 1024 * kGiB),
      .min_small_files = GetNumber(table.properties(), property::kDataFileThreshold, 2),
      .min_deletes =
          std::max<int64_t>(1, GetNumber(table.properties(), property::kDeleteFileThreshold, 1)),
      .spec_id = table.spec().id,
      .clustering = Clustering::Of(
          table, strategy, request.columns.empty() ? optimizer.Text("Columns") : request.columns),
      .takes_all = request.full};
  // Rows are in order only within a group, so a sort takes as much as it can merge in one round.
  policy.largest_group =
      std::max({policy.target_size * kFilesOfAPart, 64 * kMiB,
                policy.clustering.orders_rows() ? 10 * job.engine().resources().memory : 0});
  if (request.is_automatic) {
    policy.min_small_files = Scaled(optimizer.Number("MinInputFiles"));
    policy.min_deletes = Scaled(optimizer.Number("DeleteFileThreshold"));
    policy.patience = {optimizer.Milliseconds("SettleHours"),
                       optimizer.Milliseconds("MinIntervalHours")};
  }
  return policy;
}

ScanPlan ChosenFiles(const Job& job, const OptimizeRequest& request) {
  const Table& table = *job.table();
  return table.Plan(table.Resolve(request.branch),
                    request.where.empty() ? Predicate()
                                          : BindFileFilter(job.engine(), table.schema(),
                                                           table.name().name, request.where));
}

// Every commit of a compaction does this on the way, so it is asked only where there is none.
std::string ReasonToTidy(const Table& table, const OptimizeRequest& request,
                         const CompactionPolicy& policy, const ScanPlan& files) {
  const auto snapshot = table.Resolve(request.branch).snapshot;
  if (!snapshot || !request.where.empty()) return "";
  const MetadataCounts counts = table.files()->Count(*snapshot);
  const Version last = table.versions().back();
  const bool has_just_tried = last.id == *snapshot && !last.changes_rows &&
                              GetText(last.summary, "engine-name", "") == "tarn";
  if (has_just_tried) return "";
  if (counts.surplus_manifests >= std::max<int64_t>(policy.min_small_files, 10))
    return Counted(counts.manifests, "manifest");
  std::unordered_set<const DataFile*> applying;
  for (const FileTask& task : files.tasks) {
    for (const FilePtr& deletes : task.deletes) applying.insert(deletes.get());
  }
  const int64_t idle = counts.delete_files - std::ssize(applying);
  return idle > 0 ? Counted(idle, "delete file") + " without effect" : "";
}

// The tiers of the partitions that have anything to compact.
TierView TiersAround(const Job& job, const CompactionPlan& plan, const ScanPlan& files) {
  if (TierPolicy::Of(job.table()->properties()).mode == TierPolicy::kOff) return {};
  std::unordered_set<std::string> partitions;
  for (const CompactionGroup& group : plan.groups) {
    for (const FileTask& task : group.tasks) partitions.insert(task.file->PartitionKey());
  }
  std::vector<FilePtr> involved;
  for (const FileTask& task : files.tasks) {
    if (partitions.contains(task.file->PartitionKey())) involved.push_back(task.file);
  }
  return SurveyTiers(job.catalog(), *job.table(), involved);
}

}  // namespace

std::vector<std::pair<std::string, int64_t>> OptimizeReport::Counts() const {
  return {{"files_in", files_in},
          {"files_out", files_out},
          {"bytes_in", bytes_in},
          {"bytes_out", bytes_out},
          {"row_group_splice_bytes", moved.row_group_splice},
          {"page_splice_bytes", moved.page_splice},
          {"rewrite_bytes", moved.rewrite}};
}

CompactionOutlook Foresee(const Job& job, const OptimizeRequest& request) {
  const Table& table = *job.table();
  const ScanPlan files = ChosenFiles(job, request);
  const Timeline timeline(table.versions(), job.NowMs());
  CompactionOutlook outlook{PolicyOf(job, request)};
  outlook.plan = PlanCompaction(files.tasks, outlook.policy, timeline, {});
  const TierView tiers = TiersAround(job, outlook.plan, files);
  for (const CompactionGroup& group : outlook.plan.groups) {
    for (const FileTask& task : group.tasks) {
      if (IsCold(tiers, *task.file))
        outlook.cold.Add(*task.file, tiers, job.prices(), timeline.now_ms());
    }
  }
  if (!tiers.empty() && !request.include_cold)
    outlook.plan = PlanCompaction(files.tasks, outlook.policy, timeline, tiers);
  if (outlook.plan.groups.empty())
    outlook.tidying = ReasonToTidy(table, request, outlook.policy, files);
  return outlook;
}

namespace {

class Compactor {
 public:
  Compactor(Job& job, const OptimizeRequest& request, OptimizeReport& report)
      : job_(job), request_(request), report_(report), planned_(job.table()) {}

  // Goes on to the other parts after one has failed by conflicts.
  void Run(const CompactionOutlook& outlook) {
    planned_ = job_.table();
    std::exception_ptr failure;
    std::vector<CompactionGroup> part;
    int64_t bytes = 0;
    for (const CompactionGroup& group : outlook.plan.groups) {
      part.push_back(group);
      bytes += group.bytes;
      if (&group != &outlook.plan.groups.back() &&
          bytes < kFilesOfAPart * outlook.policy.target_size && part.size() < kGroupsOfAPart)
        continue;
      try {
        RunPart(std::exchange(part, {}));
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kConflict) throw;
        failure = std::current_exception();
      }
      bytes = 0;
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void RunPart(std::vector<CompactionGroup> groups) {
    for (int attempt = 1;; ++attempt) {
      job_.RequireGoAhead();
      if (attempt > 1 || job_.table() != planned_) Refresh(groups);
      if (groups.empty()) return;
      try {
        return Rewrite(groups, /*follows_rows=*/attempt > 1);
      } catch (const Error& error) {
        job_.RetryAfter(error, attempt);
        ++report_.conflicts;
      }
    }
  }

  // Gives the groups' files the deletes that they have now, and leaves out those that are gone.
  void Refresh(std::vector<CompactionGroup>& groups) {
    // A group of an earlier partitioning mixes partitions, and that one may be current again.
    if (job_.Reload()->spec().id != planned_->spec().id)
      throw Conflict("the partitioning of {} has changed meanwhile", planned_->name().ToString())
          .Hint("compact it again");
    std::unordered_map<std::string, FileTask> live;
    for (ScanPlan files = ChosenFiles(job_, request_); FileTask& task : files.tasks)
      live[task.file->path] = task;
    std::erase_if(groups, [&](CompactionGroup& group) {
      const bool has_shrunk = std::erase_if(group.tasks, [&](const FileTask& task) {
                                return !live.contains(task.file->path);
                              }) > 0;
      group.bytes = 0;
      for (FileTask& task : group.tasks) {
        task = live.at(task.file->path);
        group.bytes += task.file->size;
      }
      return group.tasks.empty() ||
             (has_shrunk && group.tasks.size() == 1 && group.tasks[0].deletes.empty());
    });
  }

  void Rewrite(std::vector<CompactionGroup>& groups, bool follows_rows) {
    const TablePtr table = job_.table();
    const CompactionPolicy policy = PolicyOf(job_, request_);
    const auto files = std::make_shared<PendingFiles>(table->store());
    const auto to_sort = std::ranges::stable_partition(groups, [&](const CompactionGroup& group) {
      return !follows_rows && !policy.clustering.orders_rows() &&
             group.tasks[0].file->spec_id == policy.spec_id;
    });
    const RewriteRequest packing{job_.engine(), *table, {groups.begin(), to_sort.begin()},
                                 policy,        *files, job_.stop()};
    const RewriteRequest sorting{job_.engine(), *table, to_sort, policy, *files, job_.stop()};

    auto [outputs, moved] = BinPack(packing);
    std::optional<SpillFile> trail;
    if (follows_rows) trail.emplace();
    const auto sorted = to_sort.empty() ? std::vector<SortedGroup>()
                                        : SortGroups(sorting, trail ? &*trail : nullptr);
    for (const SortedGroup& group : sorted)
      outputs.insert(outputs.end(), group.files.begin(), group.files.end());
    for (const CompactionGroup& group : to_sort) moved.rewrite += group.bytes;

    Change change{.kind = Change::kRewrite, .branch = request_.branch, .added = outputs};
    for (const CompactionGroup& group : groups) {
      for (const FileTask& task : group.tasks) change.removed.push_back(task.file);
    }
    if (follows_rows) {
      CommitWithLateDeletes(sorting, sorted, *trail, change, files);
    } else {
      job_.Commit(table->Stage(change, files));
    }
    Count(change, moved);
  }

  // Catching up takes little time, so it gets in between the commits of a busy writer.
  void CommitWithLateDeletes(const RewriteRequest& sorting, std::span<const SortedGroup> sorted,
                             const SpillFile& trail, const Change& plain,
                             const std::shared_ptr<PendingFiles>& files) {
    constexpr int kAttempts = 50;
    for (int attempt = 1;; ++attempt) {
      const TablePtr now = job_.Reload();
      const ReadPoint head = now->Resolve(plain.branch);
      LateDeletes late = FindLateDeletes(sorting, sorted, trail, now->Plan(head, {}));
      Change change = plain;
      change.removed = std::move(late.remaining_inputs);
      change.caught_up_to = head.snapshot;
      sorting.table.WriteDeletes(late.deletions, *files, change);
      const TablePtr staged = sorting.table.Stage(change, files)->RebasedOn(*now);
      try {
        job_.Commit(staged);
        return;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kConflict || attempt == kAttempts) throw;
      }
      for (const FilePtr& deletes : std::span(change.added).subspan(plain.added.size()))
        files->TryDelete(deletes->path);
    }
  }

  // A file that one pass wrote and the next replaced counts as neither.
  void Count(const Change& change, BytesMoved moved) {
    int64_t bytes = 0;
    bool has_own_input = false;
    for (const FilePtr& file : change.removed) {
      if (written_.erase(file->path) > 0) {
        has_own_input = true;
        --report_.files_out;
        report_.bytes_out -= file->size;
      } else {
        ++report_.files_in;
        bytes += file->size;
      }
    }
    for (const FilePtr& file : change.added) {
      written_.insert(file->path);
      ++report_.files_out;
      report_.bytes_out += file->size;
    }
    if (has_own_input) moved = {.rewrite = bytes};
    report_.bytes_in += bytes;
    report_.moved.row_group_splice += moved.row_group_splice;
    report_.moved.page_splice += moved.page_splice;
    report_.moved.rewrite += moved.rewrite;
    ++report_.commits;
  }

  Job& job_;
  const OptimizeRequest& request_;
  OptimizeReport& report_;
  TablePtr planned_;
  std::unordered_set<std::string> written_;
};

}  // namespace

void Compact(Job& job, const OptimizeRequest& request, OptimizeReport& report) {
  const TablePtr table = job.table();
  if (!request.dry_run) {
    table->RequireWritable();
    job.RequireGoAhead();
  }
  CompactionOutlook outlook = Foresee(job, request);
  report.strategy = outlook.policy.clustering.strategy;
  report.tidying = outlook.tidying;
  (request.include_cold ? report.cold_taken : report.cold_skipped) = outlook.cold;
  for (const CompactionGroup& group : outlook.plan.groups) {
    const DataFile& first = *group.tasks[0].file;
    report.groups.push_back({first.spec_id == table->spec().id
                                 ? table->spec().Describe(first.partition)
                                 : fmt::format("(spec {})", first.spec_id),
                             std::ssize(group.tasks), group.bytes, group.reason});
    if (!request.dry_run) continue;
    report.files_in += std::ssize(group.tasks);
    report.bytes_in += group.bytes;
  }
  if (request.dry_run) return;
  if (!outlook.tidying.empty()) {
    job.Commit(table->Stage({.kind = Change::kRewrite, .branch = request.branch}, nullptr));
    ++report.commits;
  }

  OptimizeRequest again = request;
  again.full = false;
  Compactor compactor(job, request, report);
  constexpr int kMostPasses = 4;
  for (int pass = 1; pass <= kMostPasses; ++pass) {
    compactor.Run(outlook);
    if (!outlook.plan.needs_second_pass) return;
    outlook = Foresee(job, again);
  }
}

}  // namespace tarn
