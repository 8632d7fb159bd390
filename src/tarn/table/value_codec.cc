#include "tarn/table/value_codec.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tarn/base/bytes.h"
#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

std::string DecimalText(Int128 unscaled, int scale) {
  std::string digits = fmt::format("{:0{}}", unscaled < 0 ? -unscaled : unscaled, scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  return (unscaled < 0 ? "-" : "") + digits;
}

std::optional<Value> ParseDecimal(const Type& type, std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  int64_t shift = type.scale;
  if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const auto exponent =
        ParseNumber<int16_t>(text.substr(e + 1 + text.substr(e + 1).starts_with('+')));
    if (!exponent) return std::nullopt;
    shift += *exponent;
    text = text.substr(0, e);
  }
  std::string digits(text);
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<int64_t>(digits.size() - point);
  }
  if (digits.empty() || !std::ranges::all_of(digits, IsDigit)) return std::nullopt;
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return Int128{0};
  for (; shift < 0 && digits.back() == '0'; ++shift) digits.pop_back();
  if (shift < 0 || std::ssize(digits) + shift > type.width) return std::nullopt;
  Int128 unscaled = 0;
  for (const char c : digits) unscaled = unscaled * 10 + (c - '0');
  return (negative ? -unscaled : unscaled) * PowerOfTen(static_cast<int>(shift));
}

template <typename Parsed, typename Held>
std::optional<Value> ParseAs(std::string_view text) {
  const auto number = ParseNumber<Parsed>(text);
  return number ? std::optional<Value>(Held{*number}) : std::nullopt;
}

std::optional<Value> TicksOf(const std::optional<Moment>& moment, const Type& type) {
  return moment ? moment->Ticks(type.ticks_per_second()) : std::nullopt;
}

std::optional<Value> ParseBytes(std::string_view hex, std::optional<size_t> length) {
  auto bytes = FromHex(hex);
  if (!bytes || bytes->size() != length.value_or(bytes->size())) return std::nullopt;
  return *std::move(bytes);
}

}  // namespace

Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

std::string DecimalBytes(Int128 unscaled) {
  std::string bytes = BigBytes(unscaled);
  size_t skip = 0;
  // A byte is spare if it only repeats the sign of the next.
  while (skip + 1 < bytes.size() &&
         static_cast<int8_t>(bytes[skip]) == static_cast<int8_t>(bytes[skip + 1]) >> 7) {
    ++skip;
  }
  return bytes.substr(skip);
}

int DecimalByteWidth(int precision) {
  return static_cast<int>(DecimalBytes(PowerOfTen(precision) - 1).size());
}

std::string ToBytes(const Type& type, const Value& value) {
  switch (type.id) {
    case TypeId::kBoolean: return LittleBytes(value.as<bool>());
    case TypeId::kInt:
    case TypeId::kDate: return LittleBytes(static_cast<int32_t>(value.as<int64_t>()));
    case TypeId::kFloat: return LittleBytes(static_cast<float>(value.as<double>()));
    case TypeId::kDouble: return LittleBytes(value.as<double>());
    case TypeId::kDecimal: return DecimalBytes(value.as<Int128>());
    case TypeId::kString:
    case TypeId::kUuid:
    case TypeId::kFixed:
    case TypeId::kBinary: return value.as<std::string>();
    default: return LittleBytes(value.as<int64_t>());
  }
}

Value FromBytes(const Type& type, std::string_view bytes) {
  const size_t size = bytes.size();
  const char* data = size == 0 ? nullptr : &bytes[0];
  switch (type.id) {
    case TypeId::kBoolean: return size == 1 ? Value(bytes[0] != 0) : Value();
    case TypeId::kInt:
    case TypeId::kLong:
    case TypeId::kDate:
      if (size == 4) return LoadLittle<int32_t>(data);
      [[fallthrough]];
    case TypeId::kTime: return size == 8 ? Value(LoadLittle<int64_t>(data)) : Value();
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
    case TypeId::kTimestampNs:
    case TypeId::kTimestampTzNs:
      if (size == 8) return LoadLittle<int64_t>(data);
      if (size != 4) return {};
      // Four bytes are a date that was promoted.
      return Value::OrNull(
          Moment{LoadLittle<int32_t>(data) * kSecondsPerDay}.Ticks(type.ticks_per_second()));
    case TypeId::kFloat:
    case TypeId::kDouble:
      if (size == 4) return double{LoadLittle<float>(data)};
      return size == 8 ? Value(LoadLittle<double>(data)) : Value();
    case TypeId::kDecimal: {
      if (size == 0 || size > sizeof(Int128)) return {};
      std::string wide(sizeof(Int128) - size, (bytes[0] & 0x80) != 0 ? '\xff' : '\0');
      return LoadBig<Int128>(wide.append(bytes).data());
    }
    case TypeId::kString:
    case TypeId::kUuid:
    case TypeId::kFixed:
    case TypeId::kBinary: return std::string(bytes);
    default: return {};
  }
}

std::string ToText(const Type& type, const Value& value) {
  if (value.is_null()) return "null";
  if (type.is_timestamp()) {
    return FormatTimestamp(value.as<int64_t>(), type.ticks_per_second()) +
           (type.has_zone() ? "+00:00" : "");
  }
  switch (type.id) {
    case TypeId::kBoolean: return value.as<bool>() ? "true" : "false";
    case TypeId::kInt:
    case TypeId::kLong: return std::to_string(value.as<int64_t>());
    case TypeId::kFloat: return fmt::to_string(static_cast<float>(value.as<double>()));
    case TypeId::kDouble: return fmt::to_string(value.as<double>());
    case TypeId::kDecimal: return DecimalText(value.as<Int128>(), type.scale);
    case TypeId::kDate: return FormatDate(value.as<int64_t>());
    case TypeId::kTime: return FormatTime(value.as<int64_t>(), kMicrosPerSecond);
    case TypeId::kString: return value.as<std::string>();
    case TypeId::kUuid: return FormatUuid(value.as<std::string>());
    case TypeId::kFixed:
    case TypeId::kBinary: return Upper(ToHex(value.as<std::string>()));
    default: throw Unsupported("a value of type {} has no text form", ToString(type));
  }
}

std::optional<Value> FromText(const Type& type, std::string_view text) {
  if (type.is_timestamp()) return TicksOf(ParseMoment(text), type);
  switch (type.id) {
    case TypeId::kBoolean:
      if (EqualsIgnoreCase(text, "true")) return true;
      return EqualsIgnoreCase(text, "false") ? std::optional<Value>(false) : std::nullopt;
    case TypeId::kInt: return ParseAs<int32_t, int64_t>(text);
    case TypeId::kLong: return ParseAs<int64_t, int64_t>(text);
    case TypeId::kFloat: return ParseAs<float, double>(text);
    case TypeId::kDouble: return ParseAs<double, double>(text);
    case TypeId::kDecimal: return ParseDecimal(type, text);
    case TypeId::kDate: {
      const auto moment = ParseMoment(text);
      if (!moment || moment->has_time) return std::nullopt;
      return moment->seconds / kSecondsPerDay;
    }
    case TypeId::kTime: return TicksOf(ParseTimeOfDay(text), type);
    case TypeId::kString: return std::string(text);
    case TypeId::kUuid: {
      std::string hex(text);
      std::erase(hex, '-');
      return ParseBytes(hex, 16);
    }
    case TypeId::kFixed: return ParseBytes(text, type.width);
    case TypeId::kBinary: return ParseBytes(text, std::nullopt);
    default: return std::nullopt;
  }
}

}  // namespace tarn
