#include "tarn/maintenance/compactor.h"

#include "tarn/catalog/portable_table.h"
#include "tarn/maintenance/binpack.h"
#include "tarn/maintenance/cluster_rewrite.h"
#include "tarn/maintenance/late_deletes.h"
#include "tarn/maintenance/sort_rewrite.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

class Compactor {
 public:
  Compactor(Job& job, const OptimizeRequest& request, OptimizeReport& report,
            std::unordered_set<std::string>& written)
      : job_(job), request_(request), report_(report), planned_(job.table()), written_(written) {}

  void Run(const CompactionOutlook& outlook) {
    const std::span groups = outlook.plan.groups;
    std::vector<Part> parts = PartsOf(groups, outlook.policy);
    // All parts at once, so that they keep the whole cluster busy.
    try {
      if (GoesToCluster(groups)) Distribute(RewriteOnCluster(job_, outlook.policy, groups), parts);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable || request_.executor == Executor::kSpark) throw;
      report_.cluster_failure = fmt::format("it ran here, since {}", error.what());
      report_.warning += (report_.warning.empty() ? "" : "; ") + report_.cluster_failure;
    }
    std::exception_ptr failure;
    for (Part& part : parts) {
      try {
        RunPart(std::move(part));
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kConflict) throw;
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  struct Part {
    std::vector<CompactionGroup> groups;
    // Set if the cluster has rewritten it.
    std::shared_ptr<PendingFiles> files;
    RewrittenFiles outputs;
  };

  static std::vector<Part> PartsOf(std::span<const CompactionGroup> groups,
                                   const CompactionPolicy& policy) {
    std::vector<Part> parts;
    for (int64_t bytes = 0; const CompactionGroup& group : groups) {
      if (parts.empty() || bytes >= kFilesOfAPart * policy.target_size ||
          parts.back().groups.size() >= kGroupsOfAPart) {
        parts.emplace_back();
        bytes = 0;
      }
      parts.back().groups.push_back(group);
      bytes += group.bytes;
    }
    return parts;
  }

  bool GoesToCluster(std::span<const CompactionGroup> groups) const {
    const Cluster* cluster = job_.catalog().cluster();
    if (groups.empty() || cluster == nullptr || request_.executor == Executor::kLocal) return false;
    int64_t bytes = 0;
    for (const CompactionGroup& group : groups) bytes += group.bytes;
    return request_.executor == Executor::kSpark ||
           (bytes > cluster->threshold() && PortingObstacle(*planned_).empty());
  }

  void Distribute(const std::vector<RewrittenFiles>& results, std::span<Part> parts) {
    report_.cluster_tasks += std::ssize(results);
    for (size_t next = 0; Part& part : parts) {
      part.files = std::make_shared<PendingFiles>(planned_->store());
      for (const RewrittenFiles& result : std::span(results).subspan(next, part.groups.size())) {
        for (const FilePtr& file : result.files)
          part.files->Adopt(part.outputs.files.emplace_back(file)->path);
        part.outputs.moved.Add(result.moved);
      }
      next += part.groups.size();
    }
  }

  // A part that conflicts is done again here, where it can carry over later deletes.
  void RunPart(Part part) {
    for (int attempt = 1;; ++attempt) {
      job_.RequireGoAhead();
      const auto written = std::exchange(part.files, nullptr);
      if (!written && (attempt > 1 || job_.table() != planned_)) Refresh(part.groups);
      if (part.groups.empty()) return;
      try {
        if (!written) return Rewrite(part.groups, /*follows_rows=*/attempt > 1);
        const Change change = ChangeOf(part.groups, part.outputs.files);
        job_.Commit(planned_->Stage(change, written));
        return Count(change, part.outputs.moved);
      } catch (const Error& error) {
        job_.RetryAfter(error, attempt);
        ++report_.conflicts;
      }
    }
  }

  Change ChangeOf(std::span<const CompactionGroup> groups,
                  const std::vector<FilePtr>& outputs) const {
    Change change{.kind = Change::kRewrite, .branch = request_.branch, .added = outputs};
    for (const CompactionGroup& group : groups) {
      for (const FileTask& task : group.tasks) change.removed.push_back(task.file);
    }
    return change;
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
      return !follows_rows && !policy.Sorts(*group.tasks[0].file);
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

    const Change change = ChangeOf(groups, outputs);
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
    report_.moved.Add(moved);
    ++report_.commits;
  }

  Job& job_;
  const OptimizeRequest& request_;
  OptimizeReport& report_;
  const TablePtr planned_;
  std::unordered_set<std::string>& written_;
};

}  // namespace

void ExecutePlan(Job& job, const OptimizeRequest& request, const CompactionOutlook& outlook,
                 OptimizeReport& report, std::unordered_set<std::string>& written) {
  Compactor(job, request, report, written).Run(outlook);
}

void RequireCluster(const Job& job) {
  if (job.catalog().cluster() == nullptr)
    throw Invalid("Tarn knows no Spark cluster")
        .Hint("give --spark-package and --spark-master to the process that runs the compaction");
  if (const std::string obstacle = PortingObstacle(*job.table()); !obstacle.empty())
    throw Unsupported("cannot compact {} on Spark: {}", job.table()->name().ToString(), obstacle)
        .Hint("use --executor local");
}

}  // namespace tarn
