#include "tarn/sql/context.h"

#include <algorithm>

#include <duckdb/main/client_context_state.hpp>

#include "tarn/base/calendar.h"
#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/duck_types.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/lockdown.h"

namespace tarn::sql {
namespace {

struct CurrentStatement final : duckdb::ClientContextState {
  Context* context = nullptr;
};

Context*& CurrentOf(duckdb::ClientContext& client) {
  return client.registered_state->GetOrCreate<CurrentStatement>("tarn")->context;
}

}  // namespace

Context::Context(Engine& engine, duckdb::Connection& connection, RewriteScope scope,
                 std::stop_token stop)
    : engine_(engine),
      connection_(connection),
      scope_(std::move(scope)),
      stop_(std::move(stop)),
      current_(CurrentOf(client())) {
  current_ = this;
  scope_.is_temporary = [this](const std::string& name) {
    return !connection_.Prepare("FROM temp.main." + QuoteName(name))->HasError();
  };
}

Context::~Context() { current_ = nullptr; }

Context* Context::Find(duckdb::ClientContext& client) { return CurrentOf(client); }

Context& Context::Of(duckdb::ClientContext& client) {
  Context* context = CurrentOf(client);
  if (context == nullptr)
    throw duckdb::CatalogException("tables can be read only in a SQL session");
  return *context;
}

SqlText Context::Rewrite(Tokens tokens, std::vector<std::string> aliased_path) const {
  RewriteScope scope = scope_;
  scope.aliased_path = std::move(aliased_path);
  return sql::Rewrite(scope, tokens);
}

TableRef Context::Resolve(std::span<const std::string> path) const {
  TableRef ref = ResolvePath(transaction(), path, default_space());
  if (ref.name.space.empty()) {
    throw Invalid("the name {} has no namespace", ref.name.name)
        .Hint("write namespace.{}, or run USE namespace first", ref.name.name);
  }
  return ref;
}

TableRef Context::Resolve(const std::string& text) const {
  if (!text.contains('.')) return Resolve(std::vector{text});
  const TableName name = TableName::Parse(text);
  std::vector<std::string> path = Split(name.space, '.');
  path.push_back(name.name);
  return Resolve(path);
}

TableRef Context::ParseRef(Parser& in) const { return Resolve(in.Path()); }

TableName Context::ParseName(Parser& in) const {
  const std::vector<std::string> path = in.Path();
  const std::string space = NamespaceOf(std::span(path).first(path.size() - 1));
  TableName name{space.empty() ? Resolve(path).name.space : space, path.back()};
  CheckNewName(name);
  return name;
}

bool Context::SeesTemporary(const Parser& in) const {
  if (in.Sees("temp .")) return true;
  if (!in.Peek().is_name() || in.Peek(1).Is(".")) return false;
  return scope_.is_temporary(in.Peek().value());
}

Error Context::Located(const duckdb::ErrorData& failure, const SqlText& sql) const {
  const auto position = failure.ExtraInfo().find("position");
  if (position == failure.ExtraInfo().end()) return ToError(failure);
  size_t offset = ParseNumber<size_t>(position->second).value_or(0);
  // The parser counts letters, and the binder bytes.
  if (failure.Type() == duckdb::ExceptionType::PARSER)
    offset = FirstCodePoints(sql.text(), offset).size();
  return scope_.script.At(sql.PlaceOf(offset), ToError(failure));
}

void Context::Query(const SqlText& sql, const RowSink& consume,
                    const std::function<void(duckdb::QueryResult&)>& describe) const {
  const std::stop_callback interrupt(stop_, [&] { connection_.Interrupt(); });
  ThrowIfStopped(stop_);
  if (caller().is_remote) FromDuck([&] { RequireAllowed(sql.text()); });
  const auto result = connection_.SendQuery(sql.text());
  try {
    if (!result->HasError() && describe) describe(*result);
    while (!result->HasError()) {
      ThrowIfStopped(stop_);
      const auto rows = FromDuck([&] { return result->Fetch(); });
      if (!rows) break;
      if (consume) FromDuck([&] { consume(*rows); });
    }
  } catch (...) {
    // DuckDB's threads would go on with the query, while what it reads is destroyed.
    connection_.Interrupt();
    client().CancelTransaction();
    throw;
  }
  if (result->HasError()) throw Located(result->GetErrorObject(), sql);
}

std::vector<Field> Context::Describe(const SqlText& query) const {
  if (caller().is_remote) FromDuck([&] { RequireAllowed(query.text()); });
  const auto prepared = connection_.Prepare(query.text());
  if (prepared->HasError()) throw Located(prepared->GetErrorObject(), query);
  if (prepared->GetStatementType() != duckdb::StatementType::SELECT_STATEMENT)
    throw Invalid("expected a query after AS");
  return FieldsFromDuck(prepared->GetNames(), prepared->GetTypes());
}

duckdb::Value Context::Evaluate(const SqlText& expression) const {
  duckdb::Value value;
  Query("SELECT (" + expression + ")",
        [&](duckdb::DataChunk& rows) { value = rows.GetValue(0, 0); });
  return value;
}

Value Context::Evaluate(const SqlText& expression, const Type& type) const {
  return ValueFromDuck(type,
                       Evaluate("CAST(" + expression + " AS " + DuckType(type).ToString() + ")"));
}

AsOf Context::ToAsOf(const duckdb::Value& value, bool by_time) const {
  if (value.IsNull()) throw Invalid("a version or timestamp cannot be null");
  if (by_time) {
    // Spark takes a number as seconds.
    if (value.type().IsIntegral())
      return AtTime{std::clamp<int64_t>(value.GetValue<int64_t>(), 0, INT64_MAX / 1000) * 1000};
    const auto time =
        FromDuck([&] { return value.CastAs(client(), duckdb::LogicalType::TIMESTAMP_TZ); });
    return AtTime{FloorDiv<int64_t>(time.GetValueUnsafe<int64_t>(), 1000)};
  }
  if (const auto id = ParseNumber<SnapshotId>(value.ToString())) return *id;
  return value.ToString();
}

std::string Context::Hold(const TablePtr& table, ReadPoint point, ScanPlan files) {
  const auto source =
      std::make_shared<ScanSource>(engine_, table, std::move(point), std::move(files));
  return ScanCall(held_.emplace_back(source->ScanWith({})));
}

}  // namespace tarn::sql
