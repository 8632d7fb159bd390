// Runs queries for a job, in a DuckDB instance of its own and with its caller's privileges. Each
// table stays as it was when a query first named it. Not thread-safe.
#pragma once

#include "tarn/engine/row_reader.h"
#include "tarn/sql/result_sink.h"
#include "tarn/sql/transaction.h"

namespace duckdb {
class Connection;
}

namespace tarn {
class Scan;
}

namespace tarn::sql {

class Context;
class SqlText;

class QueryReader {
 public:
  QueryReader(Resources resources, Catalog catalog, std::stop_token stop);
  ~QueryReader();

  Engine& engine() { return engine_; }
  const Catalog& catalog() const { return catalog_; }
  const std::stop_token& stop() const { return stop_; }
  // As queries see it. Null if there is none.
  TablePtr Find(const TableName& name) { return transaction_.Find(name); }

  // What follows FROM to read these files.
  std::string Hold(const TablePtr& table, ReadPoint point, ScanPlan files);

  // Errors count lines from the second, so that a user's SQL can follow a line that wraps it.
  std::vector<Field> Describe(const std::string& query);
  std::vector<std::vector<Cell>> Rows(const std::string& query);
  // The query's columns have just the types of `columns`.
  void Read(const std::string& query, const std::vector<Field>& columns, const BatchSink& sink);

 private:
  void With(const std::string& query, const std::function<void(Context&, const SqlText&)>& work);

  Engine engine_;
  Catalog catalog_;
  std::stop_token stop_;
  Transaction transaction_;
  std::vector<std::shared_ptr<Scan>> held_;
  std::unique_ptr<duckdb::Connection> connection_;
};

}  // namespace tarn::sql
