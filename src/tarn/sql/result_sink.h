// Where the results of statements go.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace tarn::sql {

struct ResultColumn {
  std::string name;
  bool is_number = false;
  std::string type;  // As DuckDB names it.
};

// Empty for null.
using Cell = std::optional<std::string>;

class ResultSink {
 public:
  virtual ~ResultSink() = default;

  // Whether cells are JSON values, rather than text for people.
  virtual bool wants_json() const { return false; }
  // Every statement that succeeds has a result, though it may have no columns.
  virtual void Begin(std::span<const ResultColumn> columns) = 0;
  virtual void Row(std::span<const Cell> cells) = 0;
  virtual void End() = 0;
};

}  // namespace tarn::sql
