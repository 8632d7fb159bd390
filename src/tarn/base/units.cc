#include "tarn/base/units.h"

#include <algorithm>
#include <cmath>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {

namespace {

constexpr std::pair<std::string_view, int64_t> kDurationUnits[] = {
    {"day", kDayMs}, {"hour", kHourMs}, {"minute", 60'000}, {"second", 1000}};

}  // namespace

int64_t ParseSize(std::string_view text) {
  const size_t split = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = ParseNumber<double>(text.substr(0, split));
  const std::string unit = Lower(Trim(text.substr(split)));
  double bytes = unit.empty() || unit == "b" ? number.value_or(0) : 0;
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    ++power;
    if (unit == prefix + "b") bytes = number.value_or(0) * std::pow(1000, power);
    if (unit == prefix || unit == prefix + "ib") bytes = number.value_or(0) * std::pow(1024, power);
  }
  if (bytes < 1 || bytes > 1e18) {
    throw Invalid("\"{}\" is not a size", text).Hint("write a size like 512MB or 4GiB");
  }
  return static_cast<int64_t>(bytes);
}

std::string FormatSize(int64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  constexpr std::string_view kPrefixes = "KMGTPE";
  double size = static_cast<double>(bytes) / kKiB;
  size_t prefix = 0;
  while (size >= kKiB) {
    size /= kKiB;
    ++prefix;
  }
  return fmt::format("{:.1f} {}iB", size, kPrefixes[prefix]);
}

std::optional<int64_t> ParseDuration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto count = ParseNumber<double>(text.substr(0, text.size() - 1));
  for (const auto& [name, ms] : kDurationUnits) {
    if (count >= 0 && text.back() == name[0]) return Scaled(*count, ms);
  }
  return std::nullopt;
}

std::string FormatDuration(int64_t ms) {
  const auto* unit = std::find_if(std::begin(kDurationUnits), std::end(kDurationUnits) - 1,
                                  [&](const auto& each) { return ms >= each.second; });
  const double count = std::round(static_cast<double>(ms) / unit->second * 10) / 10;
  return fmt::format("{} {}{}", count, unit->first, count == 1 ? "" : "s");
}

int64_t Scaled(double count, int64_t unit) { return std::llround(std::min(count * unit, 1e17)); }

std::string FormatCount(int64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

}  // namespace tarn
