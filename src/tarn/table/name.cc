#include "tarn/table/name.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {

TableName TableName::Parse(std::string_view text) {
  std::vector<std::string> parts(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 ? c == '"' || c == '`' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (c == '.' && quote == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  if (parts.size() < 2 || quote != 0 || std::ranges::contains(parts, "")) {
    throw Invalid("\"{}\" is not a table name", text)
        .Hint("write namespace.table, such as sales.orders");
  }
  return {Join(std::span(parts).first(parts.size() - 1), "."), parts.back()};
}

std::string TableName::ToQuoted() const {
  std::string text;
  for (const char c : ToString()) text += c == '"' ? "`\"`" : c == '`' ? "\"`\"" : std::string{c};
  return text;
}

}  // namespace tarn
