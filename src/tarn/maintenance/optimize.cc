#include "tarn/maintenance/optimize.h"

#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/engine/filter_binding.h"
#include "tarn/maintenance/compactor.h"
#include "tarn/maintenance/optimizers.h"

namespace tarn {
namespace {

constexpr std::array<std::string_view, 3> kExecutorNames = {"auto", "local", "spark"};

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

std::string_view NameOf(Executor executor) { return kExecutorNames[std::to_underlying(executor)]; }

Executor ParseExecutor(std::string_view name) {
  const auto* found = std::ranges::find(kExecutorNames, Lower(name));
  if (found == kExecutorNames.end())
    throw Invalid("there is no executor \"{}\"", name).Hint("use auto, local or spark");
  return static_cast<Executor>(found - kExecutorNames.begin());
}

ScanPlan ChosenFiles(const Job& job, const OptimizeRequest& request) {
  const Table& table = *job.table();
  return table.Plan(table.Resolve(request.branch),
                    request.where.empty() ? Predicate()
                                          : BindFileFilter(job.engine(), table.schema(),
                                                           table.name().name, request.where));
}

std::vector<std::pair<std::string, int64_t>> OptimizeReport::Counts() const {
  return {{"files_in", files_in},
          {"files_out", files_out},
          {"bytes_in", bytes_in},
          {"bytes_out", bytes_out},
          {"row_group_splice_bytes", moved.row_group_splice},
          {"page_splice_bytes", moved.page_splice},
          {"rewrite_bytes", moved.rewrite}};
}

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

void Compact(Job& job, const OptimizeRequest& request, OptimizeReport& report) {
  const TablePtr table = job.table();
  if (!request.dry_run) {
    table->RequireWritable();
    job.RequireGoAhead();
  }
  if (request.executor == Executor::kSpark) RequireCluster(job);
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
  std::unordered_set<std::string> written;
  constexpr int kMostPasses = 4;
  for (int pass = 1; pass <= kMostPasses; ++pass) {
    ExecutePlan(job, request, outlook, report, written);
    if (!outlook.plan.needs_second_pass) return;
    outlook = Foresee(job, again);
  }
}

}  // namespace tarn
