// Parquet's variable-length integers, as in its run headers and its Thrift.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tarn {

// Nothing if `bytes` ends first, or the number is longer than five bytes.
inline std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 35 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace tarn
