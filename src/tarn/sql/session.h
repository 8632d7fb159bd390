// One user's SQL: settings, temporary tables and perhaps an open transaction. Not thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "tarn/engine/engine.h"
#include "tarn/sql/executor.h"
#include "tarn/sql/transaction.h"

namespace duckdb {
class Connection;
}

namespace tarn::sql {

class Parser;

// Gives the catalog. Until it is asked to `create`, that may be an empty stand-in.
using CatalogSource = std::function<Catalog&(bool create)>;

// For a remote caller, it locks `engine` down, which no other session may then use.
class Session final : public Executor {
 public:
  Session(Engine& engine, CatalogSource catalog);
  ~Session() override;

  void Execute(const Script& script, ResultSink& sink, const std::stop_token& stop) override;
  bool in_transaction() const override { return transaction_.has_value(); }
  std::vector<std::string> Completions(std::string_view text, std::string_view prefix) override;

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
