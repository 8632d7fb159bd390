#include "tarn/parquet/levels.h"

#include <algorithm>
#include <bit>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/rle.h"

namespace tarn {

size_t Levels::Take(std::string_view& page, size_t count) {
  if (highest_ == 0) return count;
  const size_t size = page.size() < 4 ? 0 : LoadLittle<uint32_t>(&page[0]);
  if (4 + size > page.size()) throw Corrupt("a page ends before its levels do");
  const std::string_view encoded = page.substr(4, size);
  page.remove_prefix(4 + size);
  count_ += count;
  std::string all_highest;
  EncodeRun(highest_, count, std::bit_width(highest_), all_highest);
  if (levels_.empty() && encoded == all_highest) return count;
  levels_.resize(count_, highest_);
  const auto taken = std::span(levels_).last(count);
  DecodeRle(encoded, std::bit_width(highest_), taken);
  if (std::ranges::any_of(taken, [&](uint32_t level) { return level > highest_; }))
    throw Corrupt("a page has a level that its column lacks");
  return std::ranges::count(taken, highest_);
}

void Levels::Put(size_t first, size_t count, std::string& page) const {
  if (highest_ == 0) return;
  std::string encoded;
  if (levels_.empty()) {
    EncodeRun(highest_, count, std::bit_width(highest_), encoded);
  } else {
    EncodeRle(std::span(levels_).subspan(first, count), std::bit_width(highest_), encoded);
  }
  page += LittleBytes(static_cast<uint32_t>(encoded.size())) + encoded;
}

}  // namespace tarn
