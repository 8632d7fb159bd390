#include "tarn/maintenance/cluster_rewrite.h"

#include <future>

#include "tarn/base/scope_exit.h"
#include "tarn/catalog/portable_table.h"
#include "tarn/maintenance/binpack.h"
#include "tarn/maintenance/sort_rewrite.h"
#include "tarn/maintenance/task_codec.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

void VerifyRows(const CompactionGroup& group, const RewrittenFiles& result) {
  int64_t most = 0;
  int64_t least = 0;
  for (const FileTask& task : group.tasks) {
    int64_t deleted = 0;
    for (const FilePtr& deletes : task.deletes)
      deleted += deletes->content == Content::kEqualityDeletes ? task.file->rows : deletes->rows;
    most += task.file->rows;
    least += std::max<int64_t>(task.file->rows - deleted, 0);
  }
  int64_t rows = 0;
  for (const FilePtr& file : result.files) rows += file->rows;
  if (rows < least || rows > most)
    throw Corrupt("a worker has made {} of {}", Counted(rows, "row"), FormatCount(most));
}

void VerifyFile(const Table& table, const DataFile& file) {
  RequireWithin(file.path, OwnFolders(table.location(), table.properties()));
  const auto stored = table.store()->Stat(file.path);
  if (!stored || stored->size != file.size)
    throw Corrupt("a worker's file {} is {}", file.path, stored ? "not whole" : "missing")
        .Hint("nothing was committed; the workers must reach the same storage as Tarn");
}

// The workers read past Tarn's own store, which would have noted it.
void NoteClusterReads(const Job& job, std::span<const CompactionGroup> groups) {
  const Table& table = *job.table();
  const TierPolicy tiers = TierPolicy::Of(table.properties());
  if (tiers.mode == TierPolicy::kOff) return;
  std::vector<std::string> read;
  for (const CompactionGroup& group : groups) {
    for (const FileTask& task : group.tasks) {
      if (task.file->size >= kSmallestTiered) read.push_back(table.Locate(task.file->path));
    }
  }
  job.catalog().files().NoteReads(table.location(), read, job.NowMs(), tiers.resolution_ms());
}

// Ends the tasks as soon as the job may not go on.
std::vector<std::string> RunWatched(const Job& job, const std::string& shared,
                                    std::span<const std::string> tasks) {
  const std::stop_source stop;
  auto running = std::async(std::launch::async, [&] {
    return job.catalog().cluster()->Run("Tarn: compact " + job.table()->name().ToString(), shared,
                                        tasks, stop.get_token());
  });
  const ScopeExit end([&] { std::stop_source(stop).request_stop(); });
  while (running.wait_for(std::chrono::seconds(1)) != std::future_status::ready) {
    try {
      job.RequireGoAhead();
    } catch (const Error& error) {
      // The catalog may be back before the tasks end.
      if (error.kind() != ErrorKind::kUnavailable) throw;
    }
  }
  return running.get();
}

}  // namespace

std::vector<RewrittenFiles> RewriteOnCluster(const Job& job, const CompactionPolicy& policy,
                                             std::span<const CompactionGroup> groups) {
  const Table& table = *job.table();
  std::vector<std::string> tasks;
  for (const CompactionGroup& group : groups) tasks.push_back(Encode(group));
  NoteClusterReads(job, groups);
  const std::vector<std::string> lines = RunWatched(
      job, Encode(TaskContext{ToPortable(table), policy.target_size, policy.clustering.origin}),
      tasks);
  if (lines.size() != tasks.size())
    throw Corrupt("the cluster gave {} for {}", Counted(std::ssize(lines), "result"),
                  Counted(std::ssize(tasks), "task"));
  std::vector<RewrittenFiles> results(tasks.size());
  ParallelFor(tasks.size(), 4 * job.engine().resources().threads, [&](size_t i) {
    results[i] = DecodeResult(lines[i], tasks[i]);
    VerifyRows(groups[i], results[i]);
    for (const FilePtr& file : results[i].files) VerifyFile(table, *file);
  });
  return results;
}

std::string RunRewriteTask(Engine& engine, const StorePtr& store, const std::string& shared,
                           const std::string& task, const std::stop_token& stop) {
  const TaskContext context = DecodeContext(shared);
  const CompactionGroup group = DecodeGroup(task);
  const TablePtr table = FromPortable(context.table, store);
  const CompactionPolicy policy{
      .target_size = context.target_size,
      .spec_id = table->spec().id,
      .clustering = Clustering::Of(*table, context.order.first, context.order.second)};
  PendingFiles files(table->store());
  const RewriteRequest request{engine, *table, {&group, 1}, policy, files, stop};
  const RewrittenFiles result =
      policy.Sorts(*group.tasks[0].file)
          ? RewrittenFiles{SortGroups(request, nullptr)[0].files, {.rewrite = group.bytes}}
          : BinPack(request);
  files.Settle();
  files.Keep();
  return Encode(result, task);
}

}  // namespace tarn
