// Sizes, durations and counts as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;
inline constexpr int64_t kHourMs = 3'600'000;
inline constexpr int64_t kDayMs = 24 * kHourMs;

// Reads "512MB", "1.5GiB" or a number of bytes. KB, MB and GB are powers of 1,000.
int64_t ParseSize(std::string_view text);

std::string FormatSize(int64_t bytes);

// Reads "90s", "15m", "1.5h" or "30d" as milliseconds.
std::optional<int64_t> ParseDuration(std::string_view text);
// "5 days", "1.5 hours".
std::string FormatDuration(int64_t ms);
// `count` times `unit`, rounded, and cut to what can be added to a time without overflow.
int64_t Scaled(double count, int64_t unit = 1);

// With thousands separators.
std::string FormatCount(int64_t count);

// "1 file", "1,200 files".
std::string Counted(int64_t count, std::string_view noun);

}  // namespace tarn
