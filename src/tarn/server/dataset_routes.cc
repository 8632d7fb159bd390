// What the commands that work on one table do through a server.
#include "tarn/base/error.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/server/iceberg_names.h"
#include "tarn/service/table_jobs.h"

namespace tarn::server {
namespace {

bool Flag(Call& call, const char* name) {
  return iceberg::Optional<bool>(call.Body(), name) == true;
}

Reply OptimizeTable(Call& call) {
  const OptimizeRequest request{
      .where = iceberg::Optional<std::string>(call.Body(), "Where").value_or(""),
      .dry_run = Flag(call, "DryRun")};
  OptimizeReport report;
  call.services.sql.WithEngine(
      call.catalog, call.http.is_abandoned, [&](Engine& engine, const std::stop_token& stop) {
        report = Optimize(engine, call.catalog, call.table(), request, stop);
      });
  Json groups = Json::array();
  for (const auto& group : report.groups)
    groups.push_back({{"Partition", group.partition},
                      {"Files", group.files},
                      {"Bytes", group.bytes},
                      {"Reason", group.reason}});
  return Json{{"FilesIn", report.files_in},
              {"FilesOut", report.files_out},
              {"BytesIn", report.bytes_in},
              {"BytesOut", report.bytes_out},
              {"RowGroupSpliceBytes", report.moved.row_group_splice},
              {"PageSpliceBytes", report.moved.page_splice},
              {"RewriteBytes", report.moved.rewrite},
              {"Groups", groups}};
}

Reply CheckTable(Call& call) {
  CheckReport report;
  call.services.sql.WithEngine(
      call.catalog, call.http.is_abandoned, [&](Engine& engine, const std::stop_token& stop) {
        report = Check(engine, call.catalog, call.table(), Flag(call, "Deep"), stop);
      });
  return Json{{"Snapshots", report.snapshots}, {"Files", report.files}, {"Faults", report.faults}};
}

Reply RegisterDataset(Call& call) {
  Pointer pointer;
  BlamingCaller([&] {
    pointer = call.catalog.Register(call.table(), call.Body()["Location"],
                                    {Flag(call, "TakeOver"), Flag(call, "Moved")});
  });
  return Json{{"Namespace", pointer.name.space},
              {"Table", pointer.name.name},
              {"MetadataLocation", pointer.metadata_file},
              {"ReadOnly", pointer.registration.read_only}};
}

Reply Undrop(Call& call) {
  call.catalog.names().Undrop(call.table());
  return {};
}

Reply ListReports(Call& call) {
  Json list = Json::array();
  for (const MetricsReport& report :
       call.catalog.records().Reports(RequireTable(call, call.table()), call.Page()))
    list.push_back({{"Id", report.id},
                    {"Time", TimeText(report.time_ms)},
                    {"Principal", report.principal},
                    {"Report", Json::parse(report.json)}});
  return Json{{"Reports", list}};
}

}  // namespace

Routes DatasetRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  return {
      {"POST",
       dataset + "/optimize",
       "Compact a table now",
       Rule::OnTable(Privilege::kModify),
       200,
       OptimizeTable,
       {R"({"Where": "string?", "DryRun": "boolean?"})",
        R"({"FilesIn": "integer", "FilesOut": "integer", "BytesIn": "integer", "BytesOut": "integer",
            "RowGroupSpliceBytes": "integer", "PageSpliceBytes": "integer", "RewriteBytes": "integer",
            "Groups": [{"Partition": "string", "Files": "integer", "Bytes": "integer", "Reason": "string"}]})"}},
      {"POST",
       dataset + "/check",
       "Verify that every retained snapshot is whole",
       reads,
       200,
       CheckTable,
       {R"({"Deep": "boolean?"})",
        R"({"Snapshots": "integer", "Files": "integer", "Faults": ["string"]})"}},
      {"POST",
       dataset + "/register",
       "Add an existing table",
       Rule::Administrator(),
       200,
       RegisterDataset,
       {R"({"Location": "string", "TakeOver": "boolean?", "Moved": "boolean?"})",
        R"({"Namespace": "string", "Table": "string", "MetadataLocation": "string", "ReadOnly": "boolean"})"}},
      {"POST", dataset + "/undrop", "Bring back a dropped table", Rule::OnTable(Privilege::kManage),
       204, Undrop},
      {"GET",
       dataset + "/reports",
       "List the metrics that engines have reported, newest first",
       reads,
       200,
       ListReports,
       {.reply =
            R"({"Reports": [{"Id": "integer", "Time": "string", "Principal": "string", "Report": "object"}]})",
        .query = R"({"before": "integer", "limit": "integer"})"}},
  };
}

}  // namespace tarn::server
