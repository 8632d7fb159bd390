// Adopting, rewriting, backfilling, comparing and cutting over.
#include "tarn/iceberg/schema_json.h"
#include "tarn/migration/adopt.h"
#include "tarn/migration/backfill.h"
#include "tarn/migration/cutover.h"
#include "tarn/migration/rewrite.h"
#include "tarn/server/route.h"
#include "tarn/service/dataset_json.h"
#include "tarn/sql/grammar.h"

namespace tarn::server {
namespace {

using migration::CompareReport;

// In a turn of the SQL service, until it ends or the caller goes away.
Json InTask(const Call& call, const std::function<Json(const migration::Task&)>& work) {
  Json reply;
  call.services.sql.InTurn(call.caller(), call.http.is_abandoned,
                           [&](Resources share, const std::stop_token& stop) {
                             sql::QueryReader reader(share, call.catalog, stop);
                             reply = work({call.services.warehouse, reader});
                           });
  return reply;
}

std::vector<std::string> TextsIn(Call& call, const char* name) {
  return iceberg::Items(call.Body(), name);
}

template <typename Map>
Map PairsIn(Call& call, const char* name) {
  return iceberg::Optional<Map>(call.Body(), name).value_or(Map());
}

Json LayoutJson(const Table& table) {
  Json json = {{"Table", table.name().ToString()},
               {"Format", table.format()},
               {"Location", table.location()},
               {"Columns", Json::array()},
               {"PartitionedBy", Json::array()}};
  for (const Field& column : table.schema().fields)
    json["Columns"].push_back({{"Name", column.name}, {"Type", ToString(column.type)}});
  for (const Term& term : PartitionTerms(table)) json["PartitionedBy"].push_back(TermText(term));
  return json;
}

Reply AdoptFolder(Call& call) {
  migration::AdoptRequest request{call.table(),
                                  call.Member("From"),
                                  {},
                                  PairsIn<Properties>(call, "Properties"),
                                  call.Flag("DryRun")};
  for (const auto& [name, type] : PairsIn<Properties>(call, "Types"))
    request.types.push_back({.name = name, .type = sql::ParseType(type)});
  migration::AdoptReport report;
  call.services.sql.InTurn(
      call.caller(), call.http.is_abandoned, [&](Resources, const std::stop_token& stop) {
        report = migration::Adopt(call.services.warehouse, call.catalog, request, stop);
      });
  Json reply = LayoutJson(*report.table);
  reply.update({{"Files", report.files},
                {"Rows", report.rows},
                {"Bytes", report.bytes},
                {"Partitions", report.partitions}});
  return reply;
}

Reply RewriteInto(Call& call) {
  migration::RewriteRequest request{
      .table = call.table(),
      .source = migration::Source{call.Member("From"), call.Member("Select")},
      .properties = PairsIn<Properties>(call, "Properties"),
      .dry_run = call.Flag("DryRun")};
  if (!call.Body().value("PartitionBy", Json()).is_null()) request.partitioning.emplace();
  for (const std::string& term : TextsIn(call, "PartitionBy"))
    request.partitioning->push_back(sql::ParseTerm(term));
  for (const std::string& column : TextsIn(call, "ClusterBy"))
    request.clustering.push_back(Split(column, '.'));
  if (!call.Member("Format").empty())
    request.properties[std::string(property::kTableType)] = call.Member("Format");
  return InTask(call, [&](const migration::Task& task) {
    const migration::RewriteReport report = RewriteTable(task, request);
    Json reply = LayoutJson(*report.table);
    reply.update({{"Files", report.files}, {"Rows", report.rows}});
    return reply;
  });
}

Reply BackfillTable(Call& call) {
  migration::BackfillRequest request{
      call.table(), migration::Source{call.Member("From"), call.Member("Select")},
      call.Member("Column"), call.Member("Until"), TextsIn(call, "Key")};
  request.piece_rows = call.Number("PieceRows", 1).value_or(request.piece_rows);
  request.max_pieces = call.Number("MaxPieces", 1).value_or(request.max_pieces);
  if (const auto seconds = call.Number("WaitSeconds", 0, INT32_MAX))
    request.wait_ms = *seconds * 1000;
  return InTask(call, [&](const migration::Task& task) {
    const migration::BackfillReport report = Backfill(task, request);
    return Json{{"Table", request.table.ToString()}, {"Until", report.until},
                {"Resumed", report.is_resumed},      {"Complete", report.is_complete},
                {"Pieces", report.pieces},           {"Rows", report.rows},
                {"TotalRows", report.total_rows},    {"Warnings", report.warnings}};
  });
}

migration::CompareRequest ComparisonOf(Call& call) {
  return {migration::Source{call.Member("Left"), call.Member("LeftSelect")},
          migration::Source{call.Member("Right"), call.Member("RightSelect")},
          PairsIn<std::map<std::string, std::string>>(call, "Map"),
          TextsIn(call, "Columns"),
          call.Member("Where"),
          TextsIn(call, "By"),
          TextsIn(call, "Key"),
          call.Number("Samples", 0, 1000).value_or(5)};
}

Json SampleJson(const CompareReport& report, const CompareReport::Sample& sample) {
  Json values = Json::array();
  for (size_t i = 0; i < report.columns.size(); ++i) {
    const auto cell = [&](size_t side) {
      return sample.values[side].empty() || !sample.values[side][i] ? Json()
                                                                    : Json(*sample.values[side][i]);
    };
    values.push_back({{"Column", report.columns[i].name}, {"Left", cell(0)}, {"Right", cell(1)}});
  }
  return {{"Kind", sample.kind},
          {"LeftRows", sample.copies[0]},
          {"RightRows", sample.copies[1]},
          {"Values", values}};
}

Json ComparisonJson(const CompareReport& report) {
  const auto checksums = [](Json json, const CompareReport::Pair<uint64_t>& pair) {
    json.update({{"LeftChecksum", fmt::format("{:016x}", pair[0])},
                 {"RightChecksum", fmt::format("{:016x}", pair[1])}});
    return json;
  };
  Json json = {{"Equal", report.is_equal()},
               {"LeftRows", report.rows[0]},
               {"RightRows", report.rows[1]},
               {"Key", report.keys},
               {"AbsentColumns", report.absent_columns},
               {"Partitions", report.partitions},
               {"DifferingPartitions", Json::array()},
               {"Samples", Json::array()}};
  for (const char* kind : CompareReport::kKinds)
    json[PascalCase(kind)] = report.counts.contains(kind) ? report.counts.at(kind) : 0;
  for (const CompareReport::Column& column : report.columns)
    json["Columns"].push_back(checksums({{"Name", column.name},
                                         {"LeftType", ToString(column.types[0])},
                                         {"RightType", ToString(column.types[1])}},
                                        column.checksums));
  for (const CompareReport::Partition& partition : report.differing)
    json["DifferingPartitions"].push_back(checksums({{"Name", partition.name},
                                                     {"LeftRows", partition.rows[0]},
                                                     {"RightRows", partition.rows[1]},
                                                     {"Columns", partition.columns}},
                                                    partition.checksums));
  for (const CompareReport::Sample& sample : report.samples)
    json["Samples"].push_back(SampleJson(report, sample));
  return json;
}

Reply CompareSides(Call& call) {
  return InTask(call, [&](const migration::Task& task) {
    return ComparisonJson(CompareRows(task, ComparisonOf(call)));
  });
}

Reply CutOverView(Call& call) {
  if (call.Flag("Back") == !call.Member("To").empty() || (call.Flag("Back") && call.Flag("Create")))
    throw Invalid("a cutover goes either To a table, or Back");
  return InTask(call, [&](const migration::Task& task) {
    const TableName view = call.table();
    const migration::CutoverReport report =
        call.Flag("Back") ? CutBack(task, view)
        : call.Flag("Create")
            ? CreateViewOf(task, view, ParseTableName(call.Member("To")))
            : CutOver(task, view, ParseTableName(call.Member("To")), ComparisonOf(call));
    return Json{{"View", view.ToString()},
                {"Done", report.is_done},
                {"From", OrNull(report.from)},
                {"To", OrNull(report.to)},
                {"Version", report.version},
                {"Warnings", report.warnings},
                {"Comparison", report.comparison ? ComparisonJson(*report.comparison) : Json()}};
  });
}

}  // namespace

Routes MigrationRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  static const std::string layout = R"({"Table": "string", "Format": "string", "Location": "string",
    "Columns": [{"Name": "string", "Type": "string"}], "PartitionedBy": ["string"], "Files": "integer", "Rows": "integer")";
  static const std::string adopted = layout + R"(, "Bytes": "integer", "Partitions": "integer"})";
  static const std::string rewritten = layout + "}";
  static const std::string how =
      R"({"Map": "object?", "Where": "string?", "By": ["string"], "Key": ["string"], "Samples": "integer?", )";
  static const std::string compare =
      how +
      R"("Left": "string", "Right": "string", "LeftSelect": "string?", "RightSelect": "string?", "Columns": ["string"]})";
  static const std::string cutover =
      how + R"("To": "string?", "Create": "boolean?", "Back": "boolean?"})";
  constexpr const char* kComparison =
      R"({"Equal": "boolean", "LeftRows": "integer", "RightRows": "integer",
    "Missing": "integer", "Extra": "integer", "Duplicate": "integer", "Changed": "integer", "Key": ["string"],
    "AbsentColumns": ["string"], "Partitions": "integer",
    "Columns": [{"Name": "string", "LeftType": "string", "RightType": "string", "LeftChecksum": "string", "RightChecksum": "string"}],
    "DifferingPartitions": [{"Name": "string", "LeftRows": "integer", "RightRows": "integer", "LeftChecksum": "string",
                             "RightChecksum": "string", "Columns": ["string"]}],
    "Samples": [{"Kind": "string", "LeftRows": "integer", "RightRows": "integer",
                 "Values": [{"Column": "string", "Left": "string?", "Right": "string?"}]}]})";
  constexpr const char* kSources =
      "SELECT on the tables that it reads, and MANAGE on the warehouse for files";
  const Rule modifies = Rule::OnTable(Privilege::kModify).And(kSources);
  return {
      {"POST",
       dataset + "/adopt",
       "Make a folder of Parquet files a table, in place",
       Rule::Administrator(),
       200,
       AdoptFolder,
       {R"({"From": "string", "Types": "object?", "Properties": "object?", "DryRun": "boolean?"})",
        adopted.c_str()}},
      {"POST",
       dataset + "/rewrite",
       "Copy files or a table into this new table",
       modifies,
       200,
       RewriteInto,
       {R"({"From": "string?", "Select": "string?", "Format": "string?", "PartitionBy": ["string"],
         "ClusterBy": ["string"], "Properties": "object?", "DryRun": "boolean?"})",
        rewritten.c_str()}},
      {"POST",
       dataset + "/backfill",
       "Load history up to a boundary, or go on with that",
       modifies,
       200,
       BackfillTable,
       {R"({"From": "string?", "Select": "string?", "Column": "string", "Until": "string?", "Key": ["string"],
         "PieceRows": "integer?", "MaxPieces": "integer?", "WaitSeconds": "integer?"})",
        R"({"Table": "string", "Until": "string", "Resumed": "boolean", "Complete": "boolean", "Pieces": "integer",
         "Rows": "integer", "TotalRows": "integer", "Warnings": ["string"]})"}},
      {"POST",
       "/api/v1/compare",
       "Compare the rows of two tables",
       Rule::SignedIn().And(kSources),
       200,
       CompareSides,
       {compare.c_str(), kComparison}},
      {"POST",
       "/api/v1/views/{id}/cutover",
       "Point a view at a table that has its rows, or back",
       modifies,
       200,
       CutOverView,
       {cutover.c_str(),
        R"({"View": "string", "Done": "boolean", "From": "string?", "To": "string?", "Version": "integer",
         "Warnings": ["string"], "Comparison": "object?"})"}},
  };
}

}  // namespace tarn::server
