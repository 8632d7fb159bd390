#include "tarn/engine/curve.h"

#include <algorithm>
#include <array>

#include "tarn/base/bytes.h"

namespace tarn {
namespace {

uint64_t HeadOf(std::string_view value) {
  std::array<char, 8> head{};
  value.copy(head.data(), head.size());
  return LoadBig<uint64_t>(head.data());
}

}  // namespace

// The method is Skilling's, from "Programming the Hilbert curve" (2004).
uint64_t HilbertIndex(std::span<uint32_t> cell, int bits) {
  uint32_t first = cell[0];
  for (int level = bits - 1; level > 0; --level) {
    // Turns the quadrants below this level: by a reflection where the bit is set, else by a swap.
    const uint32_t below = (1U << level) - 1;
    first ^= below & -((first >> level) & 1);
    for (uint32_t& axis : cell.subspan(1)) {
      const uint32_t reflects = -((axis >> level) & 1);
      const uint32_t swapped = (first ^ axis) & below & ~reflects;
      first ^= swapped | (below & reflects);
      axis ^= swapped;
    }
  }
  cell[0] = first;
  uint64_t index = 0;
  for (int level = bits - 1; level >= 0; --level) {
    for (const uint32_t axis : cell) index = index << 1 | ((axis >> level) & 1);
  }
  // So far it is a Gray code.
  for (int shift = 1; shift < 64; shift *= 2) index ^= index >> shift;
  return index;
}

Quantiles::Quantiles(std::vector<std::string> sample, int bits) {
  std::ranges::sort(sample);
  for (auto first = sample.begin(); first != sample.end();) {
    const auto end = std::upper_bound(first, sample.end(), *first);
    // A frequent value takes the middle of its share.
    const auto cell = static_cast<uint32_t>(
        (((first - sample.begin()) + (end - sample.begin() - 1)) << bits) / 2 / std::ssize(sample));
    if (cells_.empty() || cells_.back() != cell) {
      cells_.push_back(cell);
      bounds_.emplace_back();
      heads_.emplace_back();
    }
    bounds_.back() = *first;
    heads_.back() = HeadOf(*first);
    first = end;
  }
}

uint32_t Quantiles::CellOf(std::string_view value) const {
  if (cells_.empty()) return 0;
  const uint64_t head = HeadOf(value);
  size_t step = 0;
  for (size_t left = heads_.size(); left > 1; left -= left / 2)
    step += heads_[step + left / 2 - 1] < head ? left / 2 : 0;
  if (heads_[step] == head && value > bounds_[step])
    step =
        std::lower_bound(bounds_.begin() + static_cast<ptrdiff_t>(step), bounds_.end() - 1, value) -
        bounds_.begin();
  return cells_[step];
}

}  // namespace tarn
