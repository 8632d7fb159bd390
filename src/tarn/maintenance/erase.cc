#include "tarn/maintenance/erase.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/locations.h"
#include "tarn/engine/table_writer.h"
#include "tarn/maintenance/expire.h"
#include "tarn/maintenance/needed_files.h"
#include "tarn/maintenance/optimizers.h"
#include "tarn/maintenance/pieces.h"
#include "tarn/maintenance/traces.h"
#include "tarn/storage/local_store.h"
#include "tarn/storage/location.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

class Eraser {
 public:
  Eraser(Job& job, const EraseRequest& request)
      : job_(job), request_(request), traces_(job, request.where, !request.dry_run) {}

  EraseReport Preview() {
    traces_.Update();
    report_.files_rewritten = std::ssize(TasksToRewrite());
    if (DeletesFiles()) Expire(/*dry_run=*/true);
    // The snapshot of the rewrite would go too.
    report_.snapshots_expired += DeletesFiles() && report_.files_rewritten > 0;
    NameRefs();
    NameDeadLetters();
    NameUploads();
    NameReplicas();
    NameVersions();
    return report_;
  }

  // Each step looks at what the one before it wrote, so the last one is the verification.
  EraseReport Run() {
    constexpr int kMostSteps = 50;
    for (int step = 1, conflicts = 0;; ++step) {
      if (step > kMostSteps)
        throw Conflict("other commits keep adding rows that match")
            .Hint("stop their writer, and erase again");
      try {
        if (!Step()) break;
      } catch (const Error& error) {
        job_.RetryAfter(error, ++conflicts / 4);
      }
      job_.Reload();
    }
    if (DeletesFiles()) DeleteStrays();
    NameRefs();
    NameFiles();
    NameOutsideFolders();
    NameViews();
    NameDeadLetters();
    NameUploads();
    NameReplicas();
    NameVersions();
    job_.catalog().records().Add(
        "erase", job_.table()->name(),
        fmt::format("{}, {} deleted, {} expired; places where they may remain: {}",
                    Counted(report_.rows, "row"), Counted(report_.files_deleted, "file"),
                    Counted(report_.snapshots_expired, "snapshot"), report_.remaining.size()));
    return report_;
  }

 private:
  bool DeletesFiles() const { return IsCollectable(*job_.table()); }

  std::set<SnapshotId> Tainted(const Table& table) const {
    return table.files()->SnapshotsNaming(
        [&](const DataFile& file) { return traces_.Holds(file); });
  }

  // False if nothing was left to do.
  bool Step() {
    traces_.Update();
    const TablePtr table = job_.table();
    NoteLinkTargets();
    if (const auto tasks = TasksToRewrite(); !tasks.empty()) {
      Rewrite(tasks);
      return true;
    }
    // The manifests that record a file's removal repeat its bounds and its partition.
    if (const auto head = table->Head().snapshot; head && Tainted(*table).contains(*head)) {
      job_.Commit(table->Stage({.kind = Change::kRewrite}, nullptr));
      return true;
    }
    return DeletesFiles() && Expire(/*dry_run=*/false);
  }

  std::vector<FileTask> TasksToRewrite() const {
    std::vector<FileTask> tasks = job_.table()->Plan(job_.table()->Head(), {}).tasks;
    std::erase_if(tasks, [&](const FileTask& task) {
      return !traces_.Holds(*task.file) &&
             std::ranges::none_of(task.deletes,
                                  [&](const FilePtr& deletes) { return traces_.Holds(*deletes); });
    });
    return tasks;
  }

  void Rewrite(const std::vector<FileTask>& tasks) {
    job_.RequireGoAhead();
    const TablePtr table = job_.table();
    int64_t rows = 0;
    for (const RowSet& live : traces_.search().Find(tasks, job_.stop())) rows += live.size();
    const auto files = std::make_shared<PendingFiles>(table->store());
    RowReader reader(job_.engine(), *table, CarriedColumns(*table));
    reader.Prepare(tasks, job_.stop());
    TableWriter writer(*table, CarriedColumns(*table), *files, job_.engine().resources());
    for (const Piece& piece : PiecesOf(*table, tasks, job_.engine().resources().threads)) {
      ThrowIfStopped(job_.stop());
      ReadPiece(
          *table, reader, piece, [&](Batch batch) { writer.Append(std::move(batch)); },
          traces_.RowsOf(*piece.task->file));
    }
    Change change{.kind = Change::kModify, .added = writer.Finish(), .verb = "delete"};
    for (const FileTask& task : tasks) change.removed.push_back(task.file);
    job_.Commit(table->Stage(std::move(change), files));
    report_.rows += rows;
    report_.files_rewritten += std::ssize(tasks);
  }

  // False if no snapshot could go.
  bool Expire(bool dry_run) {
    std::vector<std::string> quoting;
    const ExpiryReport expiry = tarn::Expire(
        job_,
        [&](const Table& table) {
          alter::Expire plan{.erases = true};
          std::set<SnapshotId> tainted = Tainted(table);
          for (const std::set<SnapshotId> all = tainted; const auto& [name, ref] : table.refs()) {
            if (!all.contains(ref.snapshot) || (name == kMainBranch && dry_run)) continue;
            if (request_.drop_refs && name != kMainBranch) {
              plan.refs.push_back(name);
            } else {
              tainted.erase(ref.snapshot);
            }
          }
          plan.snapshots.assign(tainted.begin(), tainted.end());
          quoting = table.files()->RootsQuoting(plan.snapshots);
          return plan;
        },
        {.dry_run = dry_run, .may_defer = false});
    report_.snapshots_expired += std::ssize(expiry.expired.snapshots);
    report_.files_deleted += std::ssize(expiry.deleted);
    std::ranges::copy(expiry.expired.refs, std::back_inserter(report_.refs_dropped));
    for (const std::string& file : quoting) quoting_.insert(job_.table()->Locate(file));
    return !expiry.expired.snapshots.empty() || !expiry.expired.refs.empty();
  }

  bool IsInside(const std::string& location) const {
    return IsSafelyWithin(location, {&job_.table()->location(), 1});
  }

  // What earlier jobs and failed writers have left in the table's folder may hold the rows too.
  void DeleteStrays() {
    const int64_t window_ms = std::max(
        Optimizer::Of(job_.catalog(), *job_.table(), OptimizerType::kOrphans).orphans().window_ms,
        kSafeOrphanWindowMs);
    const int64_t old_ms = job_.NowMs() - window_ms;
    const std::vector<std::string> traces = traces_.Locations();
    std::vector<std::string> doomed;
    std::ranges::copy_if(quoting_, std::back_inserter(doomed),
                         [&](const std::string& file) { return IsInside(file); });
    std::vector<std::string> young;
    for (const ObjectInfo& file : Unreferenced(ListExplained(job_, job_.table()->location()))) {
      const auto is = [&](std::string_view extension) {
        return BaseName(file.location).contains(extension);
      };
      const bool is_trace = std::ranges::binary_search(traces, file.location);
      if (!is_trace &&
          (is(".crc") || is("deletion_vector") || (is(".metadata.json") && quoting_.empty()) ||
           (is(".parquet") && !traces_.MightBeIn(file))))
        continue;
      const bool is_ours =
          is(".parquet") || is(".avro") || is(".puffin") || is(".stats") || is(".metadata.json");
      (is_trace || (is_ours && file.modified_ms.value_or(INT64_MAX) < old_ms) ? doomed : young)
          .push_back(file.location);
    }
    job_.catalog().RequireOwnFiles(*job_.table(), doomed);
    job_.Delete(doomed);
    report_.files_deleted +=
        std::ssize(doomed) + std::ssize(SweepTierFolders(job_, /*dry_run=*/false));
    // A folder is named for its partition's values.
    for (std::string folder : traces) {
      while (IsInside(folder) && BaseName(folder = ParentOf(folder)).contains('='))
        job_.table()->store()->DeleteIfEmpty(folder);
    }
    for (const std::string& file : young) {
      report_.remaining.push_back({"unreferenced-file", file,
                                   "a running writer may own it; once none does, `tarn vacuum "
                                   "--retain 0s --force` deletes it"});
    }
  }

  void NoteLinkTargets() {
    for (const std::string& file : traces_.Locations()) {
      const auto object = IsRemote(file) ? std::nullopt : job_.table()->store()->Stat(file);
      if (!object || object->link_target.empty()) continue;
      const std::string& target = object->link_target;
      link_targets_[file] = target.starts_with('/') ? target : ParentOf(file) + "/" + target;
    }
  }

  // Expiry leaves superseded files there, and metadata then forgets them.
  void NameOutsideFolders() {
    const Table& table = *job_.table();
    for (const std::string& folder :
         OwnFolders(table.location(), table.properties()) | std::views::drop(1))
      report_.remaining.push_back({"outside-folder", folder,
                                   "the table writes there, and Tarn deletes nothing there; delete "
                                   "the files that the table no longer refers to"});
  }

  void NameViews() {
    const auto graph = job_.table()->files();
    const std::vector<std::string> traces = traces_.Locations();
    for (const std::string& file : graph->Roots()) {
      if (std::ranges::binary_search(traces, job_.table()->Locate(file)))
        report_.remaining.push_back(
            {"kept-file", file, "a stopped view of the table reads it; turn that off, and vacuum"});
    }
    for (const std::string& folder : graph->LastingQuotes())
      report_.remaining.push_back({"view-metadata", folder,
                                   "it names the table's partitions; if their values must go too, "
                                   "copy the table and purge it"});
  }

  void NameRefs() {
    const std::set<SnapshotId> tainted = Tainted(*job_.table());
    for (const auto& [name, ref] : job_.table()->refs()) {
      if (name != kMainBranch && tainted.contains(ref.snapshot) &&
          !std::ranges::contains(report_.refs_dropped, name))
        report_.remaining.push_back(
            {"ref", name,
             fmt::format("erase again with --drop-refs, which drops this {}",
                         ref.is_branch ? "branch" : "tag")});
    }
  }

  void NameFiles() {
    for (const auto& [link, target] : link_targets_) {
      if (!job_.table()->store()->Stat(link) && MakeLocalStore()->Stat(target))
        report_.remaining.push_back(
            {"adopted-file", Canonical(target), "a file of the table was a link to it; delete it"});
    }
    for (const std::string& file : traces_.Locations()) {
      if ((IsInside(file) && DeletesFiles()) || !job_.table()->store()->Stat(file)) continue;
      if (IsInside(file)) {
        report_.remaining.push_back({"kept-file", file, "set gc.enabled to true, and erase again"});
      } else {
        report_.remaining.push_back(
            {"adopted-file", file,
             "it lies outside the table's location, so its owner has to delete it"});
      }
    }
  }

  void NameDeadLetters() {
    for (const std::string& name :
         Split(GetText(job_.table()->properties(), property::kDeadLetterTables, ""), ',')) {
      if (name.empty() || !job_.catalog().As(Caller::Local()).names().Find(TableName::Parse(name)))
        continue;
      report_.remaining.push_back({"dead-letters", name,
                                   "it keeps undecoded records of this table's topics; erase from "
                                   "it too, by value_bytes or key_bytes"});
    }
  }

  void NameUploads() {
    const Table& table = *job_.table();
    for (const ObjectInfo& file : table.store()->List(UploadFolder(table))) {
      const auto upload = job_.catalog().uploads(table).Find(std::string(BaseName(file.location)));
      report_.remaining.push_back(
          {"upload", file.location,
           upload && !upload->is_completed()
               ? "this upload was not searched; delete it, or process it and erase again"
               : "an upload is arriving, or was cut off; orphan deletion takes it after a day"});
    }
  }

  void NameReplicas() {
    for (const auto& [location, is_current] : job_.catalog().files().Replicas(*job_.table())) {
      if (!is_current || request_.dry_run)
        report_.remaining.push_back({"replica", location,
                                     "`tarn replicate` takes the erasure there; with --forget, it "
                                     "says that the copy is gone"});
    }
  }

  void NameVersions() {
    const std::string location = job_.table()->location();
    if (job_.table()->store()->MayKeepVersions(location))
      report_.remaining.push_back({"bucket-versions", location,
                                   "the bucket keeps earlier versions, or does not let Tarn ask; "
                                   "delete the noncurrent versions under this prefix"});
  }

  Job& job_;
  const EraseRequest& request_;
  Traces traces_;
  std::set<std::string> quoting_;  // Earlier metadata files.
  std::map<std::string, std::string> link_targets_;
  EraseReport report_;
};

}  // namespace

EraseReport Erase(Job& job, const EraseRequest& request) {
  if (Trim(request.where).empty()) throw Invalid("an erasure needs a condition");
  if (request.dry_run) return Eraser(job, request).Preview();
  const auto turn = job.TakeTurn();
  job.table()->RequireWritable();
  job.RequireGoAhead();
  // Before any commit, which would hide that another catalog is ahead.
  if (IsCollectable(*job.table())) ListExplained(job, job.table()->location());
  return Eraser(job, request).Run();
}

}  // namespace tarn
