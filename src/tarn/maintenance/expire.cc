#include "tarn/maintenance/expire.h"

#include "tarn/base/error.h"
#include "tarn/maintenance/needed_files.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

std::vector<SnapshotId> AllBut(const Table& table, std::span<const SnapshotId> left_out) {
  const std::unordered_set<SnapshotId> excluded(left_out.begin(), left_out.end());
  std::vector<SnapshotId> ids = IdsOf(table.versions());
  std::erase_if(ids, [&](SnapshotId id) { return excluded.contains(id); });
  return ids;
}

// What the snapshots hold, and the superseded metadata, with their sizes.
std::map<std::string, int64_t> Candidates(const Listed& listed,
                                          std::unordered_map<std::string, int64_t>& sizes,
                                          std::span<const SnapshotId> snapshots) {
  const Table& table = *listed.table;
  std::map<std::string, int64_t> files;
  const auto add_metadata = [&](const std::string& path) {
    files[table.Locate(path)] = sizes[table.Locate(path)];
  };
  std::ranges::for_each(listed.superseded, add_metadata);
  table.files()->Visit(snapshots,
                       {add_metadata,
                        [&](const FilePtr& file, bool is_live) {
                          if (is_live) files[table.Locate(file->path)] = file->size;
                        }},
                       /*may_be_missing=*/true);
  return files;
}

// Another catalog may have taken a new tag on a snapshot just before it expired. So the files wait,
// and whoever misses that tag has time to bring it back.
void Postpone(const Job& job, int64_t delay_ms, ExpiryReport& report, bool dry_run) {
  const Table& table = *job.table();
  const FileRecords records = job.catalog().files();
  std::map<std::string, ObjectInfo> waiting;
  std::vector<std::string> revived;
  if (const auto known = records.Deferred(table); !known.empty()) {
    const NeededFiles needed(table);
    for (const ObjectInfo& file : known) {
      if (needed.Contains(file.location))
        revived.push_back(file.location);
      else
        waiting[file.location] = file;
    }
  }
  if (!dry_run) {
    records.EndDeferral(revived);
    // Before the commit, so that a crash cannot leave them to be taken for orphans.
    records.Defer(table, report.deleted);
  }
  const int64_t now_ms = job.NowMs();
  for (const ObjectInfo& file : std::exchange(report.deleted, {}))
    waiting.try_emplace(file.location, file.location, file.size, now_ms);
  for (auto& [location, file] : waiting)
    (now_ms - file.modified_ms.value_or(now_ms) >= delay_ms ? report.deleted : report.deferred)
        .push_back(std::move(file));
}

ExpiryReport ExpireOnce(Job& job, const Listed& listed, const alter::Expire& plan,
                        ExpiryOptions options) {
  const Table& table = *listed.table;
  ExpiryReport report{plan};
  const auto is_inside = [&](const std::string& location) {
    return IsSafelyWithin(location, {&table.location(), 1});
  };
  std::unordered_map<std::string, int64_t> sizes;
  for (const ObjectInfo& object : listed.objects) sizes[object.location] = object.size;
  const std::optional<int64_t> delay_ms = table.rules().deletion_delay_ms;
  const bool defers = options.may_defer && delay_ms;
  // What is left to orphan deletion has to wait out the delay too.
  const auto candidates = options.deletes_files || defers
                              ? Candidates(listed, sizes, plan.snapshots)
                              : std::map<std::string, int64_t>();
  std::optional<NeededFiles> needed;
  if (!candidates.empty()) {
    needed.emplace(table, AllBut(table, plan.snapshots));
    for (const auto& [location, size] : candidates) {
      if (needed->Contains(location)) continue;
      is_inside(location) ? report.deleted.push_back({location, size})
                          : report.outside.push_back(location);
    }
    needed->RequireNoAlias(report.deleted, is_inside);
  }
  if (defers) Postpone(job, delay_ms.value_or(0), report, options.dry_run);
  if (!options.deletes_files) report.deleted.clear();
  if (options.dry_run) return report;

  if (!plan.snapshots.empty() || !plan.refs.empty()) {
    const TablePtr committed = job.Commit(table.Stage(plan));
    // A commit that came in between may have brought a file back.
    if (needed) needed->Add(*committed, AllBut(*committed, IdsOf(table.versions())));
    if (defers && !report.deleted.empty()) needed.emplace(*committed);
    std::erase_if(report.deleted,
                  [&](const ObjectInfo& file) { return needed->Contains(file.location); });
    // Metadata that only the expired snapshots held up.
    for (const std::string& location :
         options.deletes_files ? committed->files()->Explain({}) : std::vector<std::string>()) {
      if (sizes.contains(location) && !std::ranges::contains(listed.superseded, location))
        report.deleted.push_back({location, sizes.at(location)});
    }
  }
  job.Delete(LocationsOf(report.deleted));
  return report;
}

}  // namespace

ExpiryReport Expire(Job& job, const std::function<alter::Expire(const Table&)>& choose,
                    ExpiryOptions options) {
  for (int attempt = 1;; ++attempt) {
    const Listed listed = ListExplained(job, job.table()->files()->metadata_folder());
    if (!options.dry_run) listed.table->RequireWritable();
    RequireCollectable(*listed.table);
    try {
      return ExpireOnce(job, listed, choose(*listed.table), options);
    } catch (const Error& error) {
      job.RetryAfter(error, attempt);
    }
  }
}

}  // namespace tarn
