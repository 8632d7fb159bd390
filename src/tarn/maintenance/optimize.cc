#include "tarn/maintenance/optimize.h"

#include "tarn/base/error.h"
#include "tarn/engine/filter_binding.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

OptimizeReport Attempt(Engine& engine, const TableAccess& access, const OptimizeRequest& request,
                       const std::stop_token& stop) {
  const TablePtr table = access.load();
  if (!request.dry_run) table->RequireWritable();
  const Predicate filter =
      request.where.empty()
          ? Predicate()
          : BindFileFilter(engine, table->schema(), table->name().name, request.where);
  const auto groups = PlanCompaction(table->Plan(table->Resolve(request.branch), filter).tasks,
                                     CompactionPolicy::Of(table->properties()));

  OptimizeReport report;
  Change change{.kind = Change::kRewrite, .branch = request.branch};
  for (const CompactionGroup& group : groups) {
    const DataFile& first = *group.tasks[0].file;
    report.groups.push_back({table->specs().at(first.spec_id).Describe(first.partition),
                             std::ssize(group.tasks), group.bytes, group.reason});
    report.files_in += std::ssize(group.tasks);
    report.bytes_in += group.bytes;
    for (const FileTask& task : group.tasks) change.removed.push_back(task.file);
  }
  if (request.dry_run || groups.empty()) return report;

  const auto files = std::make_shared<PendingFiles>(table->store());
  PackedFiles packed = BinPack(engine, *table, groups, *files, stop);
  report.moved = packed.moved;
  report.files_out = std::ssize(packed.files);
  for (const FilePtr& file : packed.files) report.bytes_out += file->size;
  change.added = std::move(packed.files);
  access.commit(table->Stage(std::move(change), files));
  return report;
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

OptimizeReport Optimize(Engine& engine, const TableAccess& access, const OptimizeRequest& request,
                        const std::stop_token& stop) {
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      return Attempt(engine, access, request, stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict || attempt == kAttempts) throw;
    }
  }
}

}  // namespace tarn
