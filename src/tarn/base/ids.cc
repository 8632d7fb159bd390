#include "tarn/base/ids.h"

#include <algorithm>

#include "tarn/base/chance.h"
#include "tarn/base/text.h"

namespace tarn {

int64_t RandomPositive() { return std::max<int64_t>(1, static_cast<int64_t>(RandomBits() >> 1)); }

std::string NewUuid() {
  const uint64_t bits[] = {RandomBits(), RandomBits()};
  std::string bytes(reinterpret_cast<const char*>(bits), sizeof(bits));
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  return FormatUuid(bytes);
}

std::string FormatUuid(std::string_view bytes) {
  std::string text = ToHex(bytes);
  for (const size_t dash : {8, 13, 18, 23}) text.insert(std::min(dash, text.size()), "-");
  return text;
}

}  // namespace tarn
