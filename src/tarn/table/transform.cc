#include "tarn/table/transform.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "tarn/base/bytes.h"
#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

constexpr std::array<std::string_view, 8> kNames = {"identity", "year",   "month",    "day",
                                                    "hour",     "bucket", "truncate", "void"};

// MurmurHash3, the x86 32-bit variant, with seed 0.
uint32_t Murmur3(std::string_view bytes) {
  const auto mix = [](uint32_t word) { return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U; };
  uint32_t hash = 0;
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    hash = std::rotl(hash ^ mix(LoadLittle<uint32_t>(&bytes[at])), 13) * 5 + 0xe6546b64U;
  }
  uint32_t tail = 0;
  bytes.copy(reinterpret_cast<char*>(&tail), sizeof(tail), at);
  hash ^= mix(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

template <typename Limit>
std::optional<Value> IfItFits(Int128 number) {
  if (number < std::numeric_limits<Limit>::min() || number > std::numeric_limits<Limit>::max()) {
    return std::nullopt;
  }
  return static_cast<int64_t>(number);
}

std::optional<Value> Truncate(const Type& type, const Value& value, int32_t width) {
  const auto floor = [&](Int128 number) { return number - FloorMod<Int128>(number, width); };
  switch (type.id) {
    case TypeId::kInt: return IfItFits<int32_t>(floor(value.as<int64_t>()));
    case TypeId::kLong: return IfItFits<int64_t>(floor(value.as<int64_t>()));
    case TypeId::kDecimal: {
      const Int128 result = floor(value.as<Int128>());
      return result > -PowerOfTen(type.width) ? std::optional<Value>(result) : std::nullopt;
    }
    case TypeId::kString: return std::string(FirstCodePoints(value.as<std::string>(), width));
    default: return value.as<std::string>().substr(0, width);
  }
}

std::optional<Value> TimeUnits(Transform::Kind kind, const Type& type, int64_t ticks) {
  const int64_t per_hour = type.ticks_per_second() * 3600;
  if (kind == Transform::kHour) return IfItFits<int32_t>(FloorDiv(ticks, per_hour));
  const int64_t days = type.id == TypeId::kDate ? ticks : FloorDiv(ticks, per_hour * 24);
  if (kind == Transform::kDay) return days;
  return FloorDiv<int64_t>(MonthsSinceEpoch(days), kind == Transform::kYear ? 12 : 1);
}

}  // namespace

int32_t BucketHash(const Type& type, const Value& value) {
  const auto* number = std::get_if<int64_t>(&value);
  const std::string bytes =
      number != nullptr ? LittleBytes(FloorDiv<int64_t>(*number, type.has_nanos() ? 1000 : 1))
                        : ToBytes(type, value);
  return static_cast<int32_t>(Murmur3(bytes));
}

Transform Transform::Parse(std::string_view text) {
  const size_t bracket = text.find('[');
  const auto known = std::ranges::find(kNames, Lower(text.substr(0, bracket)));
  const auto kind = static_cast<Kind>(known - kNames.begin());
  if (kind == kBucket || kind == kTruncate) {
    const auto argument = ParseNumber<int32_t>(text.substr(bracket + 1, text.size() - bracket - 2));
    if (argument > 0) return {kind, *argument};
  } else if (kind != kForeign && bracket == std::string_view::npos) {
    return {kind};
  }
  return {kForeign, 0, std::string(text)};
}

std::string Transform::Name() const {
  if (kind == kForeign) return foreign_name;
  return argument > 0 ? fmt::format("{}[{}]", kNames[kind], argument) : std::string(kNames[kind]);
}

std::string Transform::Of(const std::string& column) const {
  if (kind == kIdentity) return column;
  if (argument == 0) return fmt::format("{}({})", Name(), column);
  return fmt::format("{}({}, {})", Split(Name(), '[')[0], argument, column);
}

bool Transform::Accepts(const Type& source) const {
  using enum TypeId;
  if (kind == kVoid) return true;
  if (source.is_nested() || source.id == TypeId::kForeign || source.id == kUnknown) return false;
  if (is_temporal()) return source.is_timestamp() || (source.id == kDate && kind != kHour);
  if (kind == kBucket) return source.id != kBoolean && !source.is_floating();
  if (kind != kTruncate) return kind == kIdentity;
  return source.id == kInt || source.id == kLong || source.id == kDecimal || source.id == kString ||
         source.id == kBinary;
}

Type Transform::ResultType(const Type& source) const {
  if (kind == kDay) return {TypeId::kDate};
  if (kind == kForeign) return {TypeId::kUnknown};
  return is_temporal() || kind == kBucket ? Type{TypeId::kInt} : source;
}

std::optional<Value> Transform::Apply(const Type& source, const Value& value) const {
  if (!Accepts(source)) return std::nullopt;
  if (value.is_null() || kind == kVoid) return Value();
  if (kind == kIdentity) return value;
  if (kind == kTruncate) return Truncate(source, value, argument);
  if (kind == kBucket) return (BucketHash(source, value) & INT32_MAX) % argument;
  return TimeUnits(kind, source, value.as<int64_t>());
}

std::string Transform::Describe(const Type& source, const Value& result) const {
  if (result.is_null() || !is_temporal()) return ToText(ResultType(source), result);
  const auto units = result.as<int64_t>();
  const auto whole = [&](int64_t size) { return FloorDiv(units, size); };
  const auto rest = [&](int64_t size) { return FloorMod(units, size); };
  if (kind == kYear) return fmt::format("{:04}", 1970 + units);
  if (kind == kMonth) return fmt::format("{:04}-{:02}", 1970 + whole(12), rest(12) + 1);
  if (kind == kDay) return FormatDate(units);
  return fmt::format("{}-{:02}", FormatDate(whole(24)), rest(24));
}

}  // namespace tarn
