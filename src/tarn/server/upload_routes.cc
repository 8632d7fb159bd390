// The files that are uploaded to a dataset.
#include "tarn/iceberg/schema_json.h"
#include "tarn/server/route.h"
#include "tarn/service/uploads.h"

namespace tarn::server {
namespace {

Json UploadJson(const Upload& upload) {
  return {{"Id", upload.id},
          {"Name", upload.name},
          {"Size", upload.size},
          {"Status", upload.status},
          {"Principal", upload.principal},
          {"UploadTime", TimeText(upload.uploaded_ms)},
          {"Rows", NumberOrNull(upload.rows)},
          {"SnapshotId", IdText(upload.snapshot)},
          {"Error", OrNull(upload.error)},
          {"Line", NumberOrNull(upload.line)}};
}

Json UploadsJson(std::span<const Upload> uploads) {
  Json list = Json::array();
  for (const Upload& upload : uploads) list.push_back(UploadJson(upload));
  return {{"Files", list}};
}

Reply ReceiveUpload(Call& call) {
  if (Lower(call.http.Header("content-type")).starts_with("multipart/"))
    throw Invalid("an upload is the file's own bytes, and no form")
        .Hint("send it like curl -X POST -T orders.csv '.../files?name=orders.csv'");
  return UploadJson(Uploads(call.catalog, call.table())
                        .Receive(call.Query("name").value_or(""), call.http.stream_body));
}

Reply ListUploads(Call& call) {
  const std::string status = Lower(call.Query("status").value_or(""));
  if (!std::ranges::contains(std::array{"", Upload::kPending, Upload::kFailed, Upload::kCompleted},
                             status))
    throw Invalid("there is no status \"{}\"", status)
        .Hint("a file is pending, failed or completed");
  const RecordPage page = call.Page();
  auto uploads = Uploads(call.catalog, call.table()).List(status, {page.before, page.limit + 1});
  const bool has_more = std::ssize(uploads) > page.limit;
  if (has_more) uploads.pop_back();
  Json reply = UploadsJson(uploads);
  reply["NextBefore"] = has_more ? Json(uploads.back().number) : Json();
  return reply;
}

Reply GetUpload(Call& call) {
  return UploadJson(Uploads(call.catalog, call.table()).Get(call.Parameter("file")));
}

Reply DeleteUpload(Call& call) {
  Uploads(call.catalog, call.table()).Delete(call.Parameter("file"));
  return {};
}

ReadOptions ReadOptionsOf(Call& call) {
  ReadOptions options{.encoding = call.Member("Encoding"),
                      .skip = iceberg::Optional<int>(call.Body(), "Skip"),
                      .has_header = !call.Flag("NoHeader"),
                      .nulls = iceberg::Items(call.Body(), "Nulls"),
                      .ignore_extra_columns = call.Flag("IgnoreExtraColumns")};
  if (options.skip.value_or(0) < 0) throw Invalid("Skip cannot be negative");
  const auto take = [&](const char* name, auto& option, const auto& parse) {
    if (!call.Member(name).empty()) option = parse(call.Member(name));
  };
  take("Input", options.format, ParseInputFormat);
  take("Delimiter", options.delimiter, ParseDelimiter);
  take("Decimal", options.decimal_mark, ParseDecimalMark);
  take("DateOrder", options.date_order, ParseDateOrder);
  return options;
}

Reply ProcessUploads(Call& call) {
  const std::string mode = Lower(call.Member("Mode", "append"));
  if (mode != "append" && mode != "replace")
    throw Invalid("Mode cannot be {}", mode).Hint("it takes append or replace");
  const ProcessRequest request{iceberg::Items(call.Body(), "FileIds"), mode == "replace",
                               ReadOptionsOf(call)};
  std::vector<Upload> done;
  call.services.sql.WithEngine(
      call.catalog, call.http.is_abandoned, [&](Engine& engine, const std::stop_token& stop) {
        done = Uploads(call.catalog, call.table()).Process(engine, request, stop);
      });
  return UploadsJson(done);
}

}  // namespace

Routes UploadRoutes() {
  const std::string files = "/api/v1/datasets/{id}/files";
  static const std::string one =
      R"({"Id": "string", "Name": "string", "Size": "integer", "Status": "string",
    "Principal": "string", "UploadTime": "string", "Rows": "integer?", "SnapshotId": "string?", "Error": "string?",
    "Line": "integer?"})";
  static const std::string some = R"({"Files": [)" + one + "]}";
  static const std::string page = R"({"NextBefore": "integer?", "Files": [)" + one + "]}";
  const Rule inserts = Rule::OnTable(Privilege::kInsert);
  const Rule sees = Rule::AnyOnTable().And("SELECT for the files of others");
  return {
      {"POST",
       files,
       "Upload a file, which waits as pending",
       inserts,
       201,
       ReceiveUpload,
       {nullptr, one.c_str(), R"({"name": "string"})", Shapes::kBytes}},
      {"GET",
       files,
       "List the uploaded files, newest first",
       sees,
       200,
       ListUploads,
       {.reply = page.c_str(),
        .query = R"({"status": "string", "before": "integer", "limit": "integer"})"}},
      {"POST",
       files + "/process",
       "Load files in one commit",
       inserts.And("MODIFY to replace, or for the files of others"),
       200,
       ProcessUploads,
       {R"({"FileIds": ["string"], "Mode": "string?", "Input": "string?", "Delimiter": "string?",
         "Encoding": "string?", "Skip": "integer?", "NoHeader": "boolean?", "Nulls": ["string"],
         "Decimal": "string?", "DateOrder": "string?", "IgnoreExtraColumns": "boolean?"})",
        some.c_str()}},
      {"GET",
       files + "/{file}",
       "Get an uploaded file's status",
       sees,
       200,
       GetUpload,
       {.reply = one.c_str()}},
      {"DELETE", files + "/{file}", "Delete a file that is pending or has failed",
       inserts.And("MODIFY for the files of others"), 204, DeleteUpload},
  };
}

}  // namespace tarn::server
