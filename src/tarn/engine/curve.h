// A path through a grid of several dimensions on which rows that are near in every key stay near.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

inline constexpr size_t kMostCurveKeys = 8;

// How finely each of so many keys is divided.
inline int CurveBits(size_t keys) { return std::min(12, static_cast<int>(64 / keys)); }

// The place of a cell on the Hilbert curve. Unlike the Z curve it makes no jumps, so any stretch of
// it, such as one file, has tight bounds. Overwrites `cell`.
uint64_t HilbertIndex(std::span<uint32_t> cell, int bits);

// Maps the values of one key to cells that hold equally many rows, whatever their distribution.
class Quantiles {
 public:
  // Values are byte strings in the key's order.
  Quantiles(std::vector<std::string> sample, int bits);

  uint32_t CellOf(std::string_view value) const;

 private:
  // The highest value of each step, its first bytes as a number, and its cell.
  std::vector<std::string> bounds_;
  std::vector<uint64_t> heads_;
  std::vector<uint32_t> cells_;
};

}  // namespace tarn
