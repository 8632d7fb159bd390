#include "tarn/maintenance/orphans.h"

#include "tarn/maintenance/needed_files.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// What an upload that was cut off leaves, or one that was loaded just before a crash.
std::vector<ObjectInfo> StrayUploads(const Job& job, const Listed& listed, int64_t now_ms) {
  const std::string folder = UploadFolder(*listed.table);
  const UploadStore uploads = job.catalog().uploads(*listed.table);
  std::vector<ObjectInfo> strays;
  for (const ObjectInfo& file : listed.objects) {
    // However short the window, a file that is still arriving stays.
    if (!IsWithin(file.location, folder) || file.modified_ms.value_or(now_ms) > now_ms - kDayMs)
      continue;
    const auto upload = uploads.Find(std::string(BaseName(file.location)));
    if (!upload || upload->is_completed()) strays.push_back(file);
  }
  return strays;
}

}  // namespace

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
  // What expiry has deferred waits out its delay, however old the file is.
  if (const auto delay_ms = listed.table->rules().deletion_delay_ms) {
    std::unordered_set<std::string> waiting;
    for (const ObjectInfo& file : records.Deferred(*listed.table)) {
      if (now_ms - file.modified_ms.value_or(now_ms) < *delay_ms) waiting.insert(file.location);
    }
    std::erase_if(unreferenced,
                  [&](const ObjectInfo& file) { return waiting.contains(file.location); });
  }
  std::ranges::move(StrayUploads(job, listed, now_ms), std::back_inserter(unreferenced));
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
