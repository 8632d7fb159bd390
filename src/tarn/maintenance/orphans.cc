#include "tarn/maintenance/orphans.h"

#include "tarn/maintenance/needed_files.h"

namespace tarn {

OrphanPlan PlanOrphans(std::span<const ObjectInfo> unreferenced,
                       const std::map<std::string, int64_t>& marks, const OrphanPolicy& policy,
                       int64_t now_ms) {
  OrphanPlan plan;
  for (const ObjectInfo& file : unreferenced) {
    if (!file.modified_ms || now_ms - *file.modified_ms < policy.window_ms) continue;
    const auto mark = marks.find(file.location);
    const int64_t marked_ms =
        mark != marks.end() && mark->second >= *file.modified_ms ? mark->second : now_ms;
    if (now_ms - marked_ms >= policy.marked_ms) {
      plan.deleted.push_back(file);
    } else {
      plan.marks[file.location] = marked_ms;
    }
  }
  return plan;
}

OrphanPlan DeleteOrphans(Job& job, const OrphanPolicy& policy, bool dry_run) {
  // Ages count up to here, however long the listing takes.
  const int64_t now_ms = job.NowMs();
  const std::string folder = job.table()->location();
  const Listed listed = ListExplained(job, folder);
  if (!dry_run) listed.table->RequireWritable();
  RequireCollectable(*listed.table);
  const FileRecords records = job.catalog().files();
  const auto marks = records.Marks(folder);
  std::vector<ObjectInfo> unreferenced = Unreferenced(listed);
  for (const auto removals = listed.table->files()->RemovalTimes();
       ObjectInfo& file : unreferenced) {
    if (file.modified_ms && removals.contains(file.location))
      file.modified_ms = std::max(*file.modified_ms, removals.at(file.location));
  }
  OrphanPlan plan = PlanOrphans(unreferenced, marks, policy, now_ms);
  job.catalog().RequireOwnFiles(*listed.table, LocationsOf(plan.deleted));
  if (!dry_run) {
    job.Delete(LocationsOf(plan.deleted));
    if (plan.marks != marks) records.SetMarks(folder, plan.marks);
    if (!plan.deleted.empty())
      job.catalog().records().Add("delete-orphans", listed.table->name(),
                                  Counted(std::ssize(plan.deleted), "file"));
  }
  std::ranges::move(SweepTierFolders(job, dry_run), std::back_inserter(plan.deleted));
  return plan;
}

}  // namespace tarn
