// Runs one user's statements, in this process or through a server. Not thread-safe.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "tarn/sql/result_sink.h"
#include "tarn/sql/tokenizer.h"

namespace tarn::sql {

class Executor {
 public:
  virtual ~Executor() = default;

  // Runs the statements in turn, and stops at the first that fails. A statement that fails changes
  // nothing, and leaves an open transaction open.
  virtual void Execute(const Script& script, ResultSink& sink, const std::stop_token& stop) = 0;

  virtual bool in_transaction() const = 0;

  // Names that could continue `prefix`: namespaces, tables, and the columns of tables that `text`
  // mentions.
  virtual std::vector<std::string> Completions(std::string_view text, std::string_view prefix) = 0;
};

}  // namespace tarn::sql
