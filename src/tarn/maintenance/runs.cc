#include "tarn/maintenance/runs.h"

#include "tarn/base/error.h"
#include "tarn/base/scope_exit.h"
#include "tarn/base/text.h"
#include "tarn/maintenance/tier_moves.h"

namespace tarn {
namespace {

int64_t BytesOf(std::span<const ObjectInfo> files) {
  int64_t bytes = 0;
  for (const ObjectInfo& file : files) bytes += file.size;
  return bytes;
}

void Describe(const OptimizeReport& report, OptimizerRun& run) {
  const auto& groups = report.groups;
  run.reason = report.tidying;
  if (!groups.empty()) {
    run.reason = fmt::format("{}: {}", NameOf(report.strategy), groups[0].reason);
    if (groups.size() > 1)
      run.reason += fmt::format(", and {}", Counted(std::ssize(groups) - 1, "more group"));
  }
  if (report.cluster_tasks > 0)
    run.reason += fmt::format("; {} on Spark", Counted(report.cluster_tasks, "task"));
  if (!report.cluster_failure.empty()) run.reason += "; " + report.cluster_failure;
  if (report.cold_skipped.files > 0)
    run.reason += fmt::format("{}skipped {}", run.reason.empty() ? "" : "; ",
                              Counted(report.cold_skipped.files, "cold file"));
  run.files_in = report.files_in;
  run.bytes_in = report.bytes_in;
  run.files_out = report.files_out;
  run.bytes_out = report.bytes_out;
}

void RunCompaction(Job& job, const OptimizeRequest& request, OptimizeReport& report,
                   OptimizerRun& run) {
  const ScopeExit describe([&] { Describe(report, run); });
  Compact(job, request, report);
}

ExpiryReport RunRetention(Job& job, const VacuumRequest& request, OptimizerRun& run) {
  ExpiryOptions options{.dry_run = request.dry_run};
  options.deletes_files = Optimizer::Of(job.catalog(), *job.table(), OptimizerType::kRetention)
                              .Text("CleanExpiredFiles") == "true";
  ExpiryReport report = Expire(
      job,
      [&](const Table& table) {
        RetentionPolicy policy =
            Optimizer::Of(job.catalog(), table, OptimizerType::kRetention).retention(table);
        policy.max_snapshot_age_ms = request.retain_ms.value_or(policy.max_snapshot_age_ms);
        policy.keeps_markers = !request.force;
        run.reason =
            fmt::format("keeps {}, and at least {}", FormatDuration(policy.max_snapshot_age_ms),
                        Counted(policy.min_snapshots, "snapshot"));
        return PlanExpiry(table.versions(), table.refs(), policy, job.NowMs());
      },
      options);
  if (!report.deferred.empty())
    run.reason += fmt::format("; {} to delete later", Counted(std::ssize(report.deferred), "file"));
  run.snapshots_expired = std::ssize(report.expired.snapshots);
  run.files_in = std::ssize(report.deleted);
  run.bytes_in = BytesOf(report.deleted);
  return report;
}

OrphanPolicy OrphanPolicyOf(const Job& job, const VacuumRequest& request) {
  OrphanPolicy policy =
      Optimizer::Of(job.catalog(), *job.table(), OptimizerType::kOrphans).orphans();
  policy.window_ms = request.retain_ms.value_or(policy.window_ms);
  return policy;
}

OrphanPlan RunOrphanDeletion(Job& job, const VacuumRequest& request, OptimizerRun& run) {
  const OrphanPolicy policy = OrphanPolicyOf(job, request);
  run.reason = "keeps " + FormatDuration(policy.window_ms);
  OrphanPlan plan = DeleteOrphans(job, policy, request.dry_run);
  if (!plan.marks.empty())
    run.reason += fmt::format("; {} marked", Counted(std::ssize(plan.marks), "file"));
  run.files_in = std::ssize(plan.deleted);
  run.bytes_in = BytesOf(plan.deleted);
  return plan;
}

OptimizerRun Started(const Job& job, OptimizerType type, std::string trigger) {
  return {.type = NameOf(type),
          .status = "running",
          .trigger = std::move(trigger),
          .started_ms = job.NowMs()};
}

void Finish(const Job& job, OptimizerRun& run, std::string status) {
  run.status = std::move(status);
  run.finished_ms = job.NowMs();
  job.catalog().optimizers().Save(*job.table(), run);
}

void Fail(const Job& job, OptimizerRun& run, const std::exception& failure) {
  run.error = failure.what();
  const auto* error = dynamic_cast<const Error*>(&failure);
  if (error != nullptr && !error->hint().empty()) run.error += "; " + error->hint();
  const bool was_stopped = (error != nullptr && error->kind() == ErrorKind::kCancelled) ||
                           job.stop().stop_requested() ||
                           job.catalog().optimizers().FindPause(Scope::Of(*job.table()));
  Finish(job, run, was_stopped ? "cancelled" : "failed");
}

std::shared_ptr<const Turn> TakeTurn(Job& job) {
  auto turn = job.TakeTurn();
  job.RequireGoAhead();
  return turn;
}

}  // namespace

Privilege PrivilegeFor(OptimizerType type) {
  return type == OptimizerType::kCompaction ? Privilege::kModify : Privilege::kManage;
}

OptimizerRun RunOptimizer(Job& job, OptimizerType type, std::string trigger) {
  const auto turn = TakeTurn(job);
  OptimizerRun run = Started(job, type, std::move(trigger));
  job.catalog().optimizers().Save(*job.table(), run);

  try {
    OptimizeReport report;
    switch (type) {
      case OptimizerType::kCompaction:
        RunCompaction(job, {.is_automatic = true}, report, run);
        break;
      case OptimizerType::kRetention: RunRetention(job, {}, run); break;
      case OptimizerType::kOrphans: RunOrphanDeletion(job, {}, run); break;
      case OptimizerType::kTiering: MoveTiers(job, run); break;
    }
    if (run.reason.empty()) run.reason = "nothing to do";
    if (const std::string warning = job.catalog().RivalWarning(*job.table()); !warning.empty())
      run.reason += "; " + warning;
  } catch (const std::exception& failure) {
    Fail(job, run, failure);
    return run;
  }
  Finish(job, run, "succeeded");
  return run;
}

OptimizeReport Optimize(Job& job, const OptimizeRequest& request) {
  const auto turn = request.dry_run ? nullptr : TakeTurn(job);
  OptimizerRun run = Started(job, OptimizerType::kCompaction, "manual");
  OptimizeReport report{.warning = job.catalog().RivalWarning(*job.table())};
  try {
    RunCompaction(job, request, report, run);
  } catch (const std::exception& failure) {
    // A request that was refused is no run.
    if (!request.dry_run && !report.groups.empty()) Fail(job, run, failure);
    throw;
  }
  if (report.commits > 0) Finish(job, run, "succeeded");
  return report;
}

std::vector<std::pair<std::string, int64_t>> VacuumReport::Counts() const {
  return {{"snapshots_expired", std::ssize(expiry.expired.snapshots)},
          {"refs_expired", std::ssize(expiry.expired.refs)},
          {"files_deleted", std::ssize(expiry.deleted) + std::ssize(orphans.deleted)},
          {"bytes_deleted", BytesOf(expiry.deleted) + BytesOf(orphans.deleted)},
          {"orphans_deleted", std::ssize(orphans.deleted)},
          {"orphans_marked", std::ssize(orphans.marks)}};
}

VacuumReport Vacuum(Job& job, const VacuumRequest& request) {
  const auto turn = request.dry_run ? nullptr : TakeTurn(job);
  if (const auto least_ms = job.table()->rules().file_retention_ms;
      request.retain_ms && request.retain_ms < least_ms && !request.force && !request.dry_run) {
    throw Invalid("a retention of {} is less than the {} for which {} promises to keep files",
                  FormatDuration(*request.retain_ms), FormatDuration(*least_ms),
                  job.table()->name().ToString())
        .Hint(
            "shorten its 'delta.deletedFileRetentionDuration', or if nothing reads or writes it, "
            "add FORCE (--force)");
  }
  if (const int64_t window_ms = OrphanPolicyOf(job, request).window_ms;
      window_ms < kSafeOrphanWindowMs && !request.force && !request.dry_run) {
    throw Invalid("a window of {} could delete the files of a writer that has yet to commit",
                  FormatDuration(window_ms))
        .Hint("keep at least {}, or if nothing is writing to {}, add FORCE (--force)",
              FormatDuration(kSafeOrphanWindowMs), job.table()->name().ToString());
  }
  VacuumReport report{.warning = job.catalog().RivalWarning(*job.table())};
  const auto keep = [&](OptimizerRun& run) {
    if (!request.dry_run && run.files_in + run.snapshots_expired > 0) Finish(job, run, "succeeded");
  };
  // Orphans first, since looking at the whole folder may find a reason to stop.
  OptimizerRun run = Started(job, OptimizerType::kOrphans, "manual");
  try {
    report.orphans = RunOrphanDeletion(job, request, run);
    keep(run);
    run = Started(job, OptimizerType::kRetention, "manual");
    report.expiry = RunRetention(job, request, run);
  } catch (const std::exception& failure) {
    if (!request.dry_run) Fail(job, run, failure);
    throw;
  }
  keep(run);
  // A dry run finds superseded metadata twice.
  std::erase_if(report.expiry.deleted, [&](const ObjectInfo& file) {
    return file.location.contains(".metadata.json") &&
           std::ranges::contains(report.orphans.deleted, file.location, &ObjectInfo::location);
  });
  return report;
}

}  // namespace tarn
