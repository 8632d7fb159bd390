#include "tarn/base/calendar.h"

#include <array>
#include <chrono>

#include <fmt/format.h>

#include "tarn/base/text.h"

namespace tarn {
namespace {

struct Civil {
  int64_t year;
  unsigned month;
  unsigned day;
};

// std::chrono ends at year 32767, but the calendar repeats every 400 years.
Civil ToCivil(int64_t days) {
  constexpr int64_t kDaysPerCycle = 146'097;
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(FloorMod(days, kDaysPerCycle)))};
  return {static_cast<int>(date.year()) + 400 * FloorDiv(days, kDaysPerCycle),
          static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day())};
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool Take(std::string_view word) {
    if (!EqualsIgnoreCase(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view While(bool (*matches)(char), size_t most = 9) {
    size_t size = 0;
    while (size < rest_.size() && size < most && matches(rest_[size])) ++size;
    const std::string_view run = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return run;
  }

  // One or two digits, from 0 to `most`.
  std::optional<int> Small(int most) {
    const auto value = ParseNumber<int>(While(IsDigit, 2));
    return value && *value <= most ? value : std::nullopt;
  }

 private:
  std::string_view rest_;
};

std::optional<int> MonthNumber(std::string_view word) {
  constexpr std::array<std::string_view, 12> kNames = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (int i = 0; i < 12 && word.size() >= 3; ++i) {
    if (EqualsIgnoreCase(word, kNames[i].substr(0, word.size()))) return i + 1;
  }
  return word.size() <= 2 ? ParseNumber<int>(word) : std::nullopt;
}

std::optional<int64_t> ScanDate(Scanner& in, DateOrder order) {
  std::array<std::string_view, 3> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto separates = [](char c) { return std::string_view("-/., ").contains(c); };
    if (i > 0 && in.While(separates, 2).empty()) return std::nullopt;
    parts[i] = in.While(IsDigit);
    if (parts[i].empty() && i < 2) parts[i] = in.While(IsLetter);
    if (parts[i].empty()) return std::nullopt;
  }
  auto [year, month, day] = parts;
  if (year.size() != 4 || IsLetter(year[0])) {
    std::swap(year, day);
    const bool named = IsLetter(day[0]) || IsLetter(month[0]);
    if (!named && order == DateOrder::kYearFirst) return std::nullopt;
    if (named ? IsLetter(day[0]) : order == DateOrder::kMonthFirst) std::swap(day, month);
  }
  const auto y = ParseNumber<int>(year);
  const auto m = MonthNumber(month);
  const auto d = ParseNumber<int>(day);
  if (year.size() != 4 || day.size() > 2 || !y || !m || !d) return std::nullopt;
  return DaysSinceEpoch(*y, *m, *d);
}

bool ScanTime(Scanner& in, Moment& moment) {
  auto hour = in.Small(23);
  if (!hour || !in.Take(":")) return false;
  const auto minute = in.Small(59);
  const auto second = in.Take(":") ? in.Small(59) : 0;
  if (!minute || !second) return false;
  if (in.Take(".") || in.Take(",")) {
    const std::string_view digits = in.While(IsDigit);
    if (digits.empty()) return false;
    moment.nanos = *ParseNumber<int64_t>(digits);
    for (size_t i = digits.size(); i < 9; ++i) moment.nanos *= 10;
  }
  in.Take(" ");
  if (const bool afternoon = in.Take("pm"); afternoon || in.Take("am")) {
    if (*hour == 0 || *hour > 12) return false;
    hour = *hour % 12 + (afternoon ? 12 : 0);
    in.Take(" ");
  }
  moment.seconds += *hour * 3600 + *minute * 60 + *second;
  moment.has_time = true;
  return true;
}

bool ScanZone(Scanner& in, Moment& moment) {
  moment.has_zone = in.Take("z") || in.Take("utc") || in.Take("gmt");
  const bool west = in.Take("-");
  if (!west && !in.Take("+")) return true;
  const auto hours = in.Small(18);
  const auto minutes = in.Take(":") || !in.done() ? in.Small(59) : 0;
  if (!hours || !minutes) return false;
  moment.seconds += (west ? 1 : -1) * (*hours * 3600 + *minutes * 60);
  moment.has_zone = true;
  return true;
}

}  // namespace

int64_t MonthsSinceEpoch(int64_t days) {
  const Civil date = ToCivil(days);
  return (date.year - 1970) * 12 + date.month - 1;
}

std::optional<int64_t> DaysSinceEpoch(int year, int month, int day) {
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::string FormatDate(int64_t days) {
  const Civil date = ToCivil(days);
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::string FormatTime(int64_t ticks, int64_t per_second) {
  const int64_t seconds = ticks / per_second;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (const int64_t fraction = ticks % per_second; fraction != 0) {
    text += "." + std::to_string(per_second + fraction).substr(1);
  }
  return text;
}

std::string FormatTimestamp(int64_t ticks, int64_t per_second) {
  const int64_t per_day = per_second * kSecondsPerDay;
  return FormatDate(FloorDiv(ticks, per_day)) + "T" +
         FormatTime(FloorMod(ticks, per_day), per_second);
}

std::optional<int64_t> Moment::Ticks(int64_t per_second) const {
  const int64_t nanos_per_tick = kNanosPerSecond / per_second;
  int64_t ticks = 0;
  if (nanos % nanos_per_tick != 0 || __builtin_mul_overflow(seconds, per_second, &ticks) ||
      __builtin_add_overflow(ticks, nanos / nanos_per_tick, &ticks)) {
    return std::nullopt;
  }
  return ticks;
}

std::optional<Moment> ParseMoment(std::string_view text, DateOrder order) {
  Scanner in(text);
  const auto days = ScanDate(in, order);
  if (!days) return std::nullopt;
  Moment moment{.seconds = *days * kSecondsPerDay};
  if ((in.Take("t") || in.Take(" ")) && !(ScanTime(in, moment) && ScanZone(in, moment))) {
    return std::nullopt;
  }
  return in.done() ? std::optional(moment) : std::nullopt;
}

std::optional<Moment> ParseTimeOfDay(std::string_view text) {
  Scanner in(text);
  Moment moment;
  return ScanTime(in, moment) && in.done() ? std::optional(moment) : std::nullopt;
}

}  // namespace tarn
