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
  std::string name;  // Tells the format, for a file that is not stored under its own.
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

// Each takes what a user typed, and throws if it is no such thing.
InputFormat ParseInputFormat(const std::string& text);
char ParseDelimiter(const std::string& text);
char ParseDecimalMark(const std::string& text);
DateOrder ParseDateOrder(const std::string& text);

// What the extension says, past that of a compression.
InputFormat FormatByName(const std::string& name);

// `file:line: ...`
inline Error AtLine(const std::string& path, int64_t line, const Error& error) {
  return error.In(fmt::format("{}:{}", path, line));
}

// Takes such an error apart. The line is missing if the error is about the whole file.
std::pair<std::optional<int64_t>, std::string> LineAndCause(const std::string& path,
                                                            const Error& error);

}  // namespace tarn
