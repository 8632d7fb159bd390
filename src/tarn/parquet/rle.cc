#include "tarn/parquet/rle.h"

#include <algorithm>
#include <cstring>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/varint.h"

namespace tarn {
namespace {

void PutVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void Unpack(std::string_view bytes, size_t width, std::span<uint32_t> values) {
  if ((values.size() * width + 7) / 8 > bytes.size())
    throw Corrupt("a page ends before its values do");
  const uint64_t mask = (uint64_t{1} << width) - 1;
  // Whole words are loaded while eight bytes remain.
  const size_t fast =
      width == 0 || bytes.size() < 8 ? 0 : std::min(values.size(), (bytes.size() - 8) * 8 / width);
  size_t i = 0;
  for (size_t bit = 0; i < fast; ++i, bit += width) {
    values[i] = LoadLittle<uint64_t>(&bytes[bit / 8]) >> bit % 8 & mask;
  }
  for (; i < values.size(); ++i) {
    uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof(word), i * width / 8);
    values[i] = word >> i * width % 8 & mask;
  }
}

void Pack(std::span<const uint32_t> values, int width, std::string& out) {
  // Readers unpack 32 values at a time, and go one by one to the end of a run that they resume.
  constexpr size_t kLongestRun = 128;
  while (!values.empty()) {
    const auto run = values.first(std::min(values.size(), kLongestRun));
    values = values.subspan(run.size());
    const size_t groups = (run.size() + 7) / 8;
    PutVarint(groups << 1 | 1, out);
    const size_t start = out.size();
    out.resize(start + groups * width + sizeof(uint64_t));
    char* next = &out[start];
    uint64_t word = 0;
    int bits = 0;
    for (const uint32_t value : run) {
      word |= uint64_t{value} << bits;
      bits += width;
      if (bits < 32) continue;
      std::memcpy(next, &word, 4);
      next += 4;
      word >>= 32;
      bits -= 32;
    }
    std::memcpy(next, &word, 4);
    out.resize(start + groups * width);
  }
}

}  // namespace

void DecodeRle(std::string_view bytes, int bit_width, std::span<uint32_t> values) {
  if (bit_width < 0 || bit_width > 32) throw Corrupt("a page has values of {} bits", bit_width);
  while (!values.empty()) {
    const auto taken = TakeVarint(bytes);
    if (!taken) throw Corrupt("a page ends before its values do");
    const uint64_t header = *taken;
    const bool packed = (header & 1) != 0;
    const auto run =
        values.first(std::min<uint64_t>(values.size(), (header >> 1) * (packed ? 8 : 1)));
    const size_t size = packed ? (header >> 1) * bit_width : (bit_width + 7) / 8;
    if (packed) {
      Unpack(bytes, bit_width, run);
    } else {
      uint32_t value = 0;
      if (bytes.copy(reinterpret_cast<char*>(&value), size) < size) {
        throw Corrupt("a page ends before its values do");
      }
      std::ranges::fill(run, value);
    }
    bytes.remove_prefix(std::min(size, bytes.size()));
    values = values.subspan(run.size());
  }
}

void EncodeRun(uint32_t value, size_t count, int bit_width, std::string& out) {
  PutVarint(count << 1, out);
  out.append(LittleBytes(value), 0, (bit_width + 7) / 8);
}

void EncodeRle(std::span<const uint32_t> values, int bit_width, std::string& out) {
  // Shorter runs save little after compression, and slow readers down.
  constexpr size_t kShortestRun = 24;
  size_t pending = 0;  // Where the values that are not written yet start.
  // Packed values come in eights, so a run can only start at a multiple of eight after them.
  for (size_t at = 0; at < values.size();) {
    size_t end = at + 1;
    while (end < values.size() && values[end] == values[at]) ++end;
    if (end - at < kShortestRun) {
      at += 8;
      continue;
    }
    Pack(values.subspan(pending, at - pending), bit_width, out);
    EncodeRun(values[at], end - at, bit_width, out);
    pending = at = end;
  }
  Pack(values.subspan(pending), bit_width, out);
}

}  // namespace tarn
