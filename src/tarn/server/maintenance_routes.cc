// Compaction, vacuum and erasure on request.
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/maintenance/erase.h"
#include "tarn/maintenance/runs.h"
#include "tarn/server/jobs.h"
#include "tarn/server/route.h"

namespace tarn::server {
namespace {

Reply OptimizeDataset(Call& call) {
  const OptimizeRequest request{.where = call.Member("Where"),
                                .dry_run = call.Flag("DryRun"),
                                .strategy = ParseStrategy(call.Member("Strategy", "auto")),
                                .columns = call.Member("By"),
                                .include_cold = call.Flag("IncludeCold"),
                                .full = call.Flag("Full"),
                                .executor = ParseExecutor(call.Member("Executor", "auto"))};
  const OptimizeReport report =
      InJob(call, Privilege::kModify, [&](Job& job) { return Optimize(job, request); });
  Json groups = Json::array();
  for (const auto& group : report.groups)
    groups.push_back({{"Partition", group.partition},
                      {"Files", group.files},
                      {"Bytes", group.bytes},
                      {"Reason", group.reason}});
  const TierCost& taken = report.cold_taken;
  return Json{{"FilesIn", report.files_in},
              {"FilesOut", report.files_out},
              {"BytesIn", report.bytes_in},
              {"BytesOut", report.bytes_out},
              {"RowGroupSpliceBytes", report.moved.row_group_splice},
              {"PageSpliceBytes", report.moved.page_splice},
              {"RewriteBytes", report.moved.rewrite},
              {"Groups", groups},
              {"Strategy", NameOf(report.strategy)},
              {"Commits", report.commits},
              {"Conflicts", report.conflicts},
              {"MetadataRewrite", OrNull(report.tidying)},
              {"ColdFilesSkipped", report.cold_skipped.files},
              {"ColdBytesSkipped", report.cold_skipped.bytes},
              {"ColdFilesIncluded", taken.files},
              {"ColdBytesIncluded", taken.bytes},
              {"AddedMonthlyCost", taken.savings},
              {"RetrievalCost", taken.retrieval},
              {"EarlyDeletionCost", taken.early_deletion},
              {"SparkTasks", report.cluster_tasks},
              {"Warning", OrNull(report.warning)}};
}

Reply VacuumDataset(Call& call) {
  VacuumRequest request{.dry_run = call.Flag("DryRun"), .force = call.Flag("Force")};
  if (const auto hours = iceberg::Optional<double>(call.Body(), "RetainHours")) {
    if (*hours < 0) throw Invalid("RetainHours cannot be negative");
    request.retain_ms = Scaled(*hours, kHourMs);
  }
  const VacuumReport report =
      InJob(call, Privilege::kManage, [&](Job& job) { return Vacuum(job, request); });
  Json reply = {{"DryRun", request.dry_run},
                {"Snapshots", report.expiry.expired.snapshots},
                {"Refs", report.expiry.expired.refs},
                {"Files", Json::array()},
                {"KeptOutside", report.expiry.outside},
                {"FilesDeferred", report.expiry.deferred.size()},
                {"Warning", OrNull(report.warning)}};
  for (const auto& [name, count] : report.Counts()) reply[PascalCase(name)] = count;
  for (const auto* files : {&report.expiry.deleted, &report.orphans.deleted}) {
    for (const ObjectInfo& file : *files) reply["Files"].push_back(file.location);
  }
  return reply;
}

Reply EraseRows(Call& call) {
  const EraseRequest request{call.Member("Where"), call.Flag("DryRun"), call.Flag("DropRefs")};
  const EraseReport report =
      InJob(call, Privilege::kManage, [&](Job& job) { return Erase(job, request); });
  Json remaining = Json::array();
  for (const auto& [kind, name, remedy] : report.remaining)
    remaining.push_back({{"Kind", kind}, {"Name", name}, {"Remedy", remedy}});
  return Json{{"DryRun", request.dry_run},
              {"Rows", request.dry_run ? Json() : Json(report.rows)},
              {"FilesRewritten", report.files_rewritten},
              {"FilesDeleted", report.files_deleted},
              {"SnapshotsExpired", report.snapshots_expired},
              {"RefsDropped", report.refs_dropped},
              {"Remaining", remaining}};
}

}  // namespace

Routes MaintenanceRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule manages = Rule::OnTable(Privilege::kManage);
  return {
      {"POST",
       dataset + "/optimize",
       "Compact a table now",
       Rule::OnTable(Privilege::kModify),
       200,
       OptimizeDataset,
       {R"({"Where": "string?", "DryRun": "boolean?", "Strategy": "string?", "By": "string?",
            "IncludeCold": "boolean?", "Full": "boolean?", "Executor": "string?"})",
        R"({"FilesIn": "integer", "FilesOut": "integer", "BytesIn": "integer", "BytesOut": "integer",
            "RowGroupSpliceBytes": "integer", "PageSpliceBytes": "integer", "RewriteBytes": "integer",
            "Groups": [{"Partition": "string", "Files": "integer", "Bytes": "integer", "Reason": "string"}],
            "Strategy": "string", "Commits": "integer", "Conflicts": "integer", "MetadataRewrite": "string?",
            "ColdFilesSkipped": "integer", "ColdBytesSkipped": "integer", "ColdFilesIncluded": "integer",
            "ColdBytesIncluded": "integer", "AddedMonthlyCost": "number", "RetrievalCost": "number",
            "EarlyDeletionCost": "number", "SparkTasks": "integer", "Warning": "string?"})"}},
      {"POST",
       dataset + "/vacuum",
       "Expire snapshots and delete unreferenced files now",
       manages,
       200,
       VacuumDataset,
       {R"({"RetainHours": "number?", "DryRun": "boolean?", "Force": "boolean?"})",
        R"({"DryRun": "boolean", "SnapshotsExpired": "integer", "RefsExpired": "integer",
            "FilesDeleted": "integer", "BytesDeleted": "integer", "OrphansDeleted": "integer",
            "OrphansMarked": "integer", "Snapshots": ["integer"], "Refs": ["string"],
            "Files": ["string"], "KeptOutside": ["string"], "FilesDeferred": "integer",
            "Warning": "string?"})"}},
      {"POST",
       dataset + "/erase",
       "Remove rows physically, history included",
       manages,
       200,
       EraseRows,
       {R"({"Where": "string", "DryRun": "boolean?", "DropRefs": "boolean?"})",
        R"({"DryRun": "boolean", "Rows": "integer?", "FilesRewritten": "integer",
            "FilesDeleted": "integer", "SnapshotsExpired": "integer", "RefsDropped": ["string"],
            "Remaining": [{"Kind": "string", "Name": "string", "Remedy": "string"}]})"}},
  };
}

}  // namespace tarn::server
