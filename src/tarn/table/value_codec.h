// Primitive values as bytes and as text, in the forms of the Iceberg specification.
#pragma once

#include <optional>
#include <string>

#include "tarn/table/schema.h"

namespace tarn {

// The form of column bounds. `value` is not null.
std::string ToBytes(const Type& type, const Value& value);

// Also reads what was stored before the type was promoted. Null if the bytes fit no such type.
Value FromBytes(const Type& type, std::string_view bytes);

// Two's complement, big-endian, in as few bytes as hold it.
std::string DecimalBytes(Int128 unscaled);

// The fewest bytes that hold every decimal of a precision.
int DecimalByteWidth(int precision);

Int128 PowerOfTen(int exponent);

// ISO dates and times, plain decimals, hexadecimal bytes.
std::string ToText(const Type& type, const Value& value);

// The inverse of ToText. Nothing if the text is no such value, or the type would round it.
std::optional<Value> FromText(const Type& type, std::string_view text);

}  // namespace tarn
