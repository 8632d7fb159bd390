// Fixed-width numbers in byte strings.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

namespace tarn {

static_assert(std::endian::native == std::endian::little);

// The caller has checked that `sizeof(T)` bytes are there.
template <typename T>
T LoadLittle(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <typename T>
T LoadBig(const void* bytes) {
  return std::byteswap(LoadLittle<T>(bytes));
}

template <typename T>
std::string LittleBytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

template <typename T>
std::string BigBytes(T value) {
  return LittleBytes(std::byteswap(value));
}

}  // namespace tarn
