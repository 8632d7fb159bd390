// One value of a column. The type that goes with it says what it means:
//   bool      boolean
//   int64_t   int, long, date (days), time and timestamps (micro- or nanoseconds)
//   double    float, double
//   Int128    decimal, unscaled
//   string    string (UTF-8), uuid (16 bytes, big-endian), fixed, binary
//   Values    the fields of a struct, the elements of a list, a map's keys and values in turn
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tarn {

using Int128 = __int128;

struct Value;
using Values = std::vector<Value>;

struct Value : std::variant<std::monostate, bool, int64_t, double, Int128, std::string, Values> {
  using variant::variant;
  Value(int number) : variant(int64_t{number}) {}

  template <typename T>
  static Value OrNull(const std::optional<T>& value) {
    return value ? Value(*value) : Value();
  }

  bool is_null() const { return index() == 0; }
  bool is_nan() const;

  template <typename T>
  const T& as() const {
    return std::get<T>(*this);
  }
};

// Orders two values of one type as SQL does here: NaN equals itself and is above every number, and
// the two zeros are equal. Null comes first.
int Compare(const Value& a, const Value& b);

inline bool operator==(const Value& a, const Value& b) { return Compare(a, b) == 0; }

// Bytes that are equal only for identical tuples, for use as the key of a map.
std::string TupleKey(const Values& values);

}  // namespace tarn
