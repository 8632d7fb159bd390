// Dates and times in the proleptic Gregorian calendar, always in UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kSecondsPerDay = 86'400;

// Rounds towards negative infinity. `divisor` is positive.
template <typename T>
constexpr T FloorDiv(T value, T divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

template <typename T>
constexpr T FloorMod(T value, T divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

// Whole months from January 1970 to the day. Holds for every 32-bit day.
int64_t MonthsSinceEpoch(int64_t days);

// Nothing if there is no such day.
std::optional<int64_t> DaysSinceEpoch(int year, int month, int day);

// ISO 8601. A time or timestamp counts `per_second` ticks a second.
std::string FormatDate(int64_t days);
std::string FormatTime(int64_t ticks, int64_t per_second);
std::string FormatTimestamp(int64_t ticks, int64_t per_second);

enum class DateOrder { kYearFirst, kDayFirst, kMonthFirst };

struct Moment {
  int64_t seconds = 0;  // Since the epoch, or since midnight for a time of day.
  int64_t nanos = 0;
  bool has_time = false;
  bool has_zone = false;

  // Nothing if that would lose digits or overflow.
  std::optional<int64_t> Ticks(int64_t per_second) const;
};

// Reads a date, alone or with a time and a zone offset. A date that starts with a four-digit year
// or names its month is read in any `order`.
std::optional<Moment> ParseMoment(std::string_view text, DateOrder order = DateOrder::kYearFirst);
std::optional<Moment> ParseTimeOfDay(std::string_view text);

}  // namespace tarn
