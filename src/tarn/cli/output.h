// Results for people and for programs, on standard output.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tarn/sql/result_sink.h"

namespace tarn::cli {

enum class OutputFormat { kTable, kCsv, kJson };

class Output : public sql::ResultSink {
 public:
  // Call after the last statement, if that succeeded.
  virtual void Finish() {}
};

std::unique_ptr<Output> MakeOutput(OutputFormat format);

// The same table that a query gets.
void PrintTable(const std::vector<sql::ResultColumn>& columns,
                const std::vector<std::vector<sql::Cell>>& rows);

// `error: ...` and `hint: ...`, on standard error.
void PrintError(const std::exception& failure);

}  // namespace tarn::cli
