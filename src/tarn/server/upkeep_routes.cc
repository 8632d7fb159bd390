// Checking, registering and bringing back a table, and what engines report on it.
#include "tarn/base/error.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/server/iceberg_names.h"
#include "tarn/service/table_jobs.h"

namespace tarn::server {
namespace {

Reply CheckTable(Call& call) {
  CheckReport report;
  call.services.sql.WithEngine(
      call.catalog, call.http.is_abandoned, [&](Engine& engine, const std::stop_token& stop) {
        report = Check(engine, call.catalog, call.table(), call.Flag("Deep"), stop);
      });
  return Json{{"Snapshots", report.snapshots}, {"Files", report.files}, {"Faults", report.faults}};
}

Reply RegisterDataset(Call& call) {
  Pointer pointer;
  BlamingCaller([&] {
    pointer = call.catalog.Register(call.table(), call.Body()["Location"],
                                    {.take_over = call.Flag("TakeOver"),
                                     .moved = call.Flag("Moved"),
                                     .overwrites = call.Flag("Replace")});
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

Routes UpkeepRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  return {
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
       {R"({"Location": "string", "TakeOver": "boolean?", "Moved": "boolean?", "Replace": "boolean?"})",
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
