// How to read users' files, where that cannot be told from the files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/table/schema.h"

namespace tarn {

enum class InputFormat { kDetect, kCsv, kTsv, kJson, kParquet };

struct ReadOptions {
  InputFormat format = InputFormat::kDetect;
  std::optional<char> delimiter;
  std::string encoding;
  std::optional<int> skip;  // Lines above the header.
  bool has_header = true;
  std::vector<std::string> nulls;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::vector<Field> types;  // Of columns in a new table.
  bool ignore_extra_columns = false;
};

// `file:line: ...`
inline Error AtLine(const std::string& path, int64_t line, const Error& error) {
  return error.In(fmt::format("{}:{}", path, line));
}

}  // namespace tarn
