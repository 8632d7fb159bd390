// What one statement runs in: the session's DuckDB connection and the transaction. DuckDB's
// callbacks find it through their client context.
#pragma once

#include <functional>
#include <stop_token>

#include <duckdb.hpp>

#include "tarn/engine/scan_source.h"
#include "tarn/sql/parser.h"
#include "tarn/sql/rewrite.h"

namespace tarn::sql {

using RowSink = std::function<void(duckdb::DataChunk&)>;

class Context {
 public:
  Context(Engine& engine, duckdb::Connection& connection, RewriteScope scope, std::stop_token stop);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Null on a connection that is running no statement of a session.
  static Context* Find(duckdb::ClientContext& client);

  static Context& Of(duckdb::ClientContext& client);

  Engine& engine() const { return engine_; }
  duckdb::ClientContext& client() const { return *connection_.context; }
  Transaction& transaction() const { return scope_.transaction; }
  Catalog& catalog() const { return transaction().catalog(); }
  const Caller& caller() const { return catalog().caller(); }
  const std::string& default_space() const { return scope_.default_space; }
  const std::stop_token& stop() const { return stop_; }

  SqlText Rewrite(Tokens tokens, std::vector<std::string> aliased_path = {}) const;

  // For tokens that are what follows FROM.
  SqlText RewriteFrom(Tokens tokens) const { return sql::Rewrite(scope_, tokens, true); }

  // Each throws if the name has no namespace and the session no default.
  TableRef Resolve(std::span<const std::string> path) const;
  TableRef Resolve(const std::string& text) const;
  TableRef ParseRef(Parser& in) const;
  // Also throws on a branch or a metadata table.
  TableName ParseName(Parser& in) const;
  // Whether the name that comes next is that of a temporary table or view, which DuckDB keeps.
  bool SeesTemporary(const Parser& in) const;

  // Errors point into the script. `describe` is called once the query has bound.
  void Query(const SqlText& sql, const RowSink& consume = {},
             const std::function<void(duckdb::QueryResult&)>& describe = {}) const;
  std::vector<Field> Describe(const SqlText& query) const;
  duckdb::Value Evaluate(const SqlText& expression) const;
  Value Evaluate(const SqlText& expression, const Type& type) const;

  // A snapshot id or a ref, or with `by_time` a timestamp.
  AsOf ToAsOf(const duckdb::Value& value, bool by_time) const;

  // Keeps a scan alive until the statement ends, and returns the SQL that reads it.
  std::string Hold(const TablePtr& table, ReadPoint point, ScanPlan files);

  // Takes the rows of the INSERT that is running.
  RowSink insert_sink;
  // Whether an UPDATE, DELETE or MERGE gives its plan, and changes nothing.
  bool only_explains = false;

 private:
  Error Located(const duckdb::ErrorData& failure, const SqlText& sql) const;

  Engine& engine_;
  duckdb::Connection& connection_;
  RewriteScope scope_;
  std::stop_token stop_;
  Context*& current_;  // Where the client context keeps the running statement.
  std::vector<std::shared_ptr<Scan>> held_;
};

}  // namespace tarn::sql
