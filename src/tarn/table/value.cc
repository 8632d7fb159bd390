#include "tarn/table/value.h"

#include <algorithm>
#include <cmath>

#include "tarn/base/bytes.h"
#include "tarn/base/overloaded.h"

namespace tarn {

bool Value::is_nan() const {
  const auto* number = std::get_if<double>(this);
  return number != nullptr && std::isnan(*number);
}

int Compare(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() < b.index() ? -1 : 1;
  if (a.is_nan() || b.is_nan()) return int{a.is_nan()} - int{b.is_nan()};
  const auto order = [](const auto& x, const auto& y) { return x < y ? -1 : int{y < x}; };
  return std::visit(Overloaded{
                        [&](const Values& left) {
                          const auto& right = b.as<Values>();
                          const auto [x, y] = std::ranges::mismatch(left, right);
                          if (x != left.end() && y != right.end()) return Compare(*x, *y);
                          return order(left.size(), right.size());
                        },
                        [&]<typename T>(const T& left) { return order(left, b.as<T>()); },
                    },
                    a);
}

std::string TupleKey(const Values& values) {
  std::string key;
  for (const Value& value : values) {
    key += static_cast<char>(value.is_nan() ? 'N' : value.index());
    if (value.is_nan()) continue;
    std::visit(Overloaded{
                   [](std::monostate) {},
                   [&](const std::string& text) { key += LittleBytes(text.size()) + text; },
                   [&](const Values& parts) { key += LittleBytes(parts.size()) + TupleKey(parts); },
                   [&](auto number) { key += LittleBytes(number); },
               },
               value);
  }
  return key;
}

}  // namespace tarn
