// SQL over HTTP: the last result as one document, or every result as a stream of lines.
#include "tarn/base/error.h"
#include "tarn/base/scope_exit.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/server/errors.h"
#include "tarn/server/peers.h"
#include "tarn/server/route.h"

namespace tarn::server {
namespace {

using iceberg::Optional;

constexpr int64_t kLargestDocument = 32 * kMiB;

// Writes JSON text itself, since a number may have more digits than a parser keeps.
class JsonSink : public sql::ResultSink {
 public:
  explicit JsonSink(const std::string& cells)
      : wants_json_(cells != "text"), quotes_(cells != "json") {
    if (cells != "json" && cells != "text" && cells != "json-text")
      throw Invalid("Cells must be json, text or json-text");
  }

  bool wants_json() const override { return wants_json_; }

 protected:
  static std::string ColumnsText(std::span<const sql::ResultColumn> columns) {
    Json list = Json::array();
    for (const auto& column : columns)
      list.push_back(
          {{"Name", column.name}, {"Type", column.type}, {"IsNumber", column.is_number}});
    return Dump(list);
  }

  void AppendRow(std::span<const sql::Cell> cells, std::string& text) const {
    text += '[';
    for (const sql::Cell& cell : cells)
      text.append(&cell == cells.data() ? "" : ",")
          .append(!cell     ? "null"
                  : quotes_ ? Dump(*cell)
                            : *cell);
    text += ']';
  }

 private:
  bool wants_json_;
  bool quotes_;
};

class DocumentSink final : public JsonSink {
 public:
  using JsonSink::JsonSink;

  void Begin(std::span<const sql::ResultColumn> columns) override {
    columns_ = ColumnsText(columns);
    rows_.clear();
  }
  void Row(std::span<const sql::Cell> cells) override {
    if (!rows_.empty()) rows_ += ',';
    AppendRow(cells, rows_);
    if (std::ssize(rows_) <= kLargestDocument) return;
    throw Invalid("the result is larger than {}", FormatSize(kLargestDocument))
        .Hint("add a LIMIT, or have it streamed with the header Accept: application/x-ndjson");
  }
  void End() override {}

  std::string Document(bool in_transaction, int64_t bytes_scanned) const {
    return fmt::format(R"({{"Columns":{},"Rows":[{}],"InTransaction":{},"BytesScanned":{}}})",
                       columns_, rows_, in_transaction, bytes_scanned);
  }

 private:
  std::string columns_ = "[]";
  std::string rows_;
};

class StreamSink final : public JsonSink {
 public:
  StreamSink(const std::string& cells, const HttpRequest& http) : JsonSink(cells), http_(http) {}

  void Begin(std::span<const sql::ResultColumn> columns) override {
    pending_ += fmt::format("{{\"Columns\":{}}}\n", ColumnsText(columns));
  }
  void Row(std::span<const sql::Cell> cells) override {
    AppendRow(cells, pending_);
    pending_ += '\n';
    if (std::ssize(pending_) > 64 * kKiB) Flush();
  }
  void End() override {
    pending_ += "{\"End\":true}\n";
    Flush();
  }
  void Flush() { http_.stream(std::exchange(pending_, {})); }

 private:
  const HttpRequest& http_;
  std::string pending_;
};

Reply Execute(Call& call) {
  const Json& body = call.Body();
  const SqlRequest request{
      sql::Script{body["Sql"].get_ref<const std::string&>(),
                  std::clamp(Optional<int>(body, "FirstLine").value_or(1), 1, 1'000'000'000)},
      call.Member("Session"), call.Member("QueryId"),
      Optional<double>(body, "TimeoutSeconds").value_or(0), call.http.is_abandoned};
  if (auto reply =
          request.session.empty() ? std::nullopt : AskOwner(call, "session " + request.session))
    return *std::move(reply);
  if (!request.id.empty()) ClaimForThisServer(call, "query " + request.id);
  const ScopeExit release([&] {
    if (!request.id.empty()) ReleaseClaim(call, "query " + request.id);
  });
  const std::string cells = call.Member("Cells", "json");
  SqlService& service = call.services.sql;
  int64_t bytes_scanned = 0;
  const auto run = [&](sql::ResultSink& sink) {
    const ScopeExit count([&, watch = Stopwatch(), before = std::uncaught_exceptions()] {
      call.services.metrics.NoteQuery(std::uncaught_exceptions() == before, watch.Seconds(),
                                      bytes_scanned);
    });
    service.Execute(call.catalog, request, sink, bytes_scanned);
  };
  if (!call.http.Header("accept").contains("application/x-ndjson")) {
    DocumentSink sink(cells);
    run(sink);
    return HttpResponse{
        200, sink.Document(service.InTransaction(call.caller(), request.session), bytes_scanned)};
  }
  StreamSink sink(cells, call.http);
  Json last = {{"Done", true}};
  try {
    run(sink);
  } catch (const std::exception& failure) {
    last = Json::parse(ErrorResponse(failure, /*is_iceberg=*/false).body);
  }
  sink.Flush();
  last["BytesScanned"] = bytes_scanned;
  last["InTransaction"] = service.InTransaction(call.caller(), request.session);
  return HttpResponse{200, Dump(last) + "\n"};
}

Reply OpenSession(Call& call) {
  const std::string session = call.services.sql.OpenSession(call.catalog);
  ClaimForThisServer(call, "session " + session);
  return Json{{"Id", session}};
}

Reply CloseSession(Call& call) {
  const std::string& session = call.Parameter("session");
  if (auto reply = AskOwner(call, "session " + session)) return *std::move(reply);
  ReleaseClaim(call, "session " + session);
  call.services.sql.CloseSession(call.caller(), session);
  return {};
}

Reply Cancel(Call& call) {
  const std::string& query = call.Parameter("query");
  if (auto reply = AskOwner(call, "query " + query)) return *std::move(reply);
  call.services.sql.Cancel(call.caller(), query);
  return {};
}

}  // namespace

Routes SqlRoutes() {
  const Rule own = Rule::SignedIn().And("only the caller's own");
  return {
      {"POST",
       "/api/v1/sql",
       "Run statements",
       Rule::SignedIn().And("each statement needs its own privileges"),
       200,
       Execute,
       {R"({"Sql": "string", "Session": "string?", "QueryId": "string?", "TimeoutSeconds": "number?",
            "Cells": "string?", "FirstLine": "integer?"})",
        R"({"Columns": [{"Name": "string", "Type": "string", "IsNumber": "boolean"}],
            "Rows": [["any"]], "InTransaction": "boolean", "BytesScanned": "integer"})"}},
      {"POST",
       "/api/v1/sql/sessions",
       "Open a session, which keeps state between requests",
       Rule::SignedIn(),
       201,
       OpenSession,
       {.reply = R"({"Id": "string"})"}},
      {"DELETE", "/api/v1/sql/sessions/{session}", "Close a session, and roll back its transaction",
       own, 204, CloseSession},
      {"DELETE", "/api/v1/sql/queries/{query}", "Cancel a running request by its QueryId", own, 204,
       Cancel},
  };
}

}  // namespace tarn::server
