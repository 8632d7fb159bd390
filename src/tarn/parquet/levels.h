// The repetition or definition levels of pages that are being joined.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tarn {

class Levels {
 public:
  explicit Levels(int16_t highest) : highest_(static_cast<uint16_t>(highest)) {}

  // Takes `count` levels off the front of a page, and returns how many are the highest.
  size_t Take(std::string_view& page, size_t count);
  // Appends some of those taken to a page.
  void Put(size_t first, size_t count, std::string& page) const;

 private:
  uint16_t highest_;
  size_t count_ = 0;
  std::vector<uint32_t> levels_;  // Empty while all are the highest, as in a column without nulls.
};

}  // namespace tarn
