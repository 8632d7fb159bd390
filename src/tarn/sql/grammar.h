// The clauses that several statements share, in the spellings of Spark, Athena and DuckDB.
#pragma once

#include "tarn/sql/parser.h"
#include "tarn/table/change.h"

namespace tarn::sql {

Type ParseType(Parser& in);

// A column, or a transform of one: `ts`, `days(ts)`, `bucket(16, id)`, `bucket(id, 16)`.
Term ParseTerm(Parser& in);

// `(key = value, ...)`, as typed.
Properties ParseProperties(Parser& in);
std::string ParsePropertyKey(Parser& in);

// The same for text from outside a statement, such as an option of the command line.
Type ParseType(std::string_view text);
Term ParseTerm(std::string_view text);

struct TimeTravel {
  bool by_time = false;
  Tokens expression;
};

// `[FOR] VERSION|TIMESTAMP AS OF expression`, if that comes next.
std::optional<TimeTravel> ParseTimeTravel(Parser& in);

// `[AS] name`, if that comes next. Null otherwise.
const Token* ParseAlias(Parser& in);

// In double quotes, as DuckDB takes any name.
std::string QuoteName(std::string_view name);

}  // namespace tarn::sql
