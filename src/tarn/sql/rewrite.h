// Turns a query or an expression in the dialects of Spark and Athena into DuckDB's: backquotes,
// nested namespaces, metadata tables, time travel and the names of types.
#pragma once

#include <functional>

#include "tarn/sql/names.h"
#include "tarn/sql/sql_text.h"

namespace tarn::sql {

struct RewriteScope {
  Transaction& transaction;
  Script script;
  std::string default_space;
  // Where set, `db.t.column` becomes `t.column`, for a table that is scanned under an alias.
  std::vector<std::string> aliased_path;
  // A temporary table hides one of the default namespace.
  std::function<bool(const std::string&)> is_temporary;
};

// With `starts_with_table`, the tokens are what follows FROM.
SqlText Rewrite(const RewriteScope& scope, Tokens tokens, bool starts_with_table = false);

}  // namespace tarn::sql
