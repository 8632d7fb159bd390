// One user's SQL: settings, temporary tables and perhaps an open transaction. Not thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "tarn/engine/engine.h"
#include "tarn/sql/result_sink.h"
#include "tarn/sql/tokenizer.h"
#include "tarn/sql/transaction.h"

namespace duckdb {
class Connection;
}

namespace tarn::sql {

class Parser;

// Gives the catalog. Until it is asked to `create`, that may be an empty stand-in.
using CatalogSource = std::function<Catalog&(bool create)>;

class Session {
 public:
  Session(Engine& engine, CatalogSource catalog);
  ~Session();

  // Runs the statements in turn, and stops at the first that fails. A statement that fails changes
  // nothing, and leaves an open transaction open.
  void Execute(const Script& script, ResultSink& sink, const std::stop_token& stop = {});

  bool in_transaction() const { return transaction_.has_value(); }

  // Names that could continue `prefix`: namespaces, tables, and the columns of tables that `text`
  // mentions.
  std::vector<std::string> Completions(std::string_view text, std::string_view prefix);

 private:
  void Run(const Parser& in, ResultSink& sink, const std::stop_token& stop);
  bool Control(Parser in, const std::stop_token& stop);

  Engine& engine_;
  CatalogSource catalog_;
  std::unique_ptr<duckdb::Connection> connection_;
  std::optional<Transaction> transaction_;
  std::string default_space_;
};

}  // namespace tarn::sql
