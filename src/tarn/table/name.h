// The name of a table or view.
#pragma once

#include <string>
#include <vector>

namespace tarn {

struct TableName {
  std::string space;  // The namespace, its levels joined by dots.
  std::string name;

  // Reads `namespace[.namespace...].table`. A part may be in double quotes or backquotes.
  static TableName Parse(std::string_view text);

  std::string ToString() const { return space + "." + name; }
  // With the quotes that Parse needs.
  std::string ToQuoted() const;
  auto operator<=>(const TableName&) const = default;
};

}  // namespace tarn
