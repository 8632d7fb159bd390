// Sizes and counts as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

// Reads "512MB", "1.5GiB" or a number of bytes. KB, MB and GB are powers of 1,000.
int64_t ParseSize(std::string_view text);

std::string FormatSize(int64_t bytes);

// With thousands separators.
std::string FormatCount(int64_t count);

// "1 file", "1,200 files".
std::string Counted(int64_t count, std::string_view noun);

}  // namespace tarn
