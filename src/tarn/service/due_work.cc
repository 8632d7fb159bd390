#include "tarn/service/due_work.h"

#include "tarn/base/error.h"
#include "tarn/maintenance/optimize.h"
#include "tarn/maintenance/tier_moves.h"

namespace tarn {
namespace {

class Agenda {
 public:
  Agenda(const Job& job, TableMemory& memory)
      : job_(job), table_(*job.table()), memory_(memory), now_ms_(job.NowMs()) {}

  DueWork Make() {
    if (job_.catalog().optimizers().FindPause(Scope::Of(table_)) || !IsWritable()) return {};
    Consider(OptimizerType::kCompaction, [&](const auto&) { ConsiderCompaction(); });
    for (const OptimizerType type : {OptimizerType::kRetention, OptimizerType::kOrphans})
      Consider(type, [&](const auto& last) { ConsiderByRate(type, last); });
    Consider(OptimizerType::kTiering, [&](const auto&) { ConsiderTiers(); });
    return due_;
  }

 private:
  bool IsWritable() const {
    try {
      table_.RequireWritable();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  bool HasCome(int64_t time_ms) {
    if (time_ms > now_ms_) due_.ask_again_ms = std::min(due_.ask_again_ms, time_ms);
    return time_ms <= now_ms_;
  }

  void Offer(OptimizerType type, double benefit) {
    if (due_.type && due_.benefit >= benefit) return;
    due_.type = type;
    due_.benefit = benefit;
  }

  // `look` gets the last run. If it throws, the run is due, so that its history shows why it fails.
  void Consider(OptimizerType type,
                const std::function<void(const std::optional<OptimizerRun>&)>& look) {
    if (type == OptimizerType::kTiering ? !HasTierMoves(job_.catalog(), table_)
                                        : !Optimizer::IsEnabled(job_.catalog(), table_, type))
      return;
    const auto runs = job_.catalog().optimizers().Runs(table_, NameOf(type), "", {.limit = 16});
    const int64_t failures =
        std::ranges::find_if(runs,
                             [&](const OptimizerRun& run) {
                               return run.status != "failed" ||
                                      run.started_ms < memory_.settings_changed_ms;
                             }) -
        runs.begin();
    if (failures > 0 && !HasCome(runs[0].finished_ms.value_or(0) + BackoffMs(failures))) return;
    try {
      look(runs.empty() ? std::nullopt : std::optional(runs[0]));
    } catch (const Error&) {
      Offer(type, 0);
    }
  }

  void ConsiderCompaction() {
    const CompactionOutlook outlook = Foresee(job_, {.is_automatic = true});
    HasCome(outlook.plan.changes_at_ms);
    // Another engine may read them, which only their access times show.
    if (outlook.cold.files > 0) HasCome(now_ms_ + TierPeriodMs());
    double benefit = 1;
    for (const CompactionGroup& group : outlook.plan.groups) {
      for (const FileTask& task : group.tasks) benefit += 1.0 + task.deletes.size();
      const int64_t outputs = 1 + group.bytes / outlook.policy.target_size;
      benefit -= static_cast<double>(std::min(std::ssize(group.tasks), outputs));
    }
    if (outlook.has_work()) Offer(OptimizerType::kCompaction, benefit);
  }

  // The jitter follows from what is stored, so a restart changes nothing.
  void ConsiderByRate(OptimizerType type, const std::optional<OptimizerRun>& last) {
    if (!IsCollectable(table_)) return;
    const int64_t rate_ms = std::max<int64_t>(
        Optimizer::Of(job_.catalog(), table_, type).Milliseconds("RunRateHours"), 1000);
    const double jitter = std::hash<std::string>()(fmt::format("{} {} {}", table_.id(),
                                                               NameOf(type), last ? last->id : 0)) %
                          1000 / 1000.0;
    int64_t time_ms = 0;
    if (!last) {
      // Tables that were made together spread over half a period.
      const std::vector<Version> versions = table_.versions();
      time_ms = (versions.empty() ? memory_.first_seen_ms : versions[0].timestamp_ms) +
                Scaled(0.5 + jitter / 2, rate_ms);
    } else if (last->status == "succeeded") {
      time_ms = last->started_ms + Scaled(0.9 + jitter / 5, rate_ms);
    } else {
      // It failed or was cut off, and has been waiting ever since.
      time_ms = std::min(last->started_ms, now_ms_);
    }
    // It gains as it waits, so that a busy table's compactions cannot hold it off.
    if (HasCome(time_ms))
      Offer(type, 1 + static_cast<double>(now_ms_ - time_ms) /
                          std::min<int64_t>(rate_ms / 100 + 1, 10'000));
  }

  void ConsiderTiers() {
    if (!HasCome(memory_.tiers_due_ms)) return;
    const size_t moves = PlanTierMoves(job_).size();
    if (moves > 0 || TierPolicy::Of(table_.properties()).mode == TierPolicy::kOff)
      return Offer(OptimizerType::kTiering, moves);
    HasCome(memory_.tiers_due_ms = now_ms_ + TierPeriodMs());
  }

  int64_t TierPeriodMs() const {
    return std::max<int64_t>(TierPolicy::Of(table_.properties()).resolution_ms(), 250);
  }

  const Job& job_;
  const Table& table_;
  TableMemory& memory_;
  int64_t now_ms_;
  DueWork due_;
};

}  // namespace

DueWork FindDueWork(const Job& job, TableMemory& memory) { return Agenda(job, memory).Make(); }

int64_t BackoffMs(int64_t failures) {
  return std::min(int64_t{1000} << std::min<int64_t>(failures, 12), kHourMs);
}

}  // namespace tarn
