// Parquet's hybrid of run-length encoding and bit packing, for levels and dictionary indices.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tarn {

// Fills `values`. Throws kCorrupt if `bytes` holds fewer.
void DecodeRle(std::string_view bytes, int bit_width, std::span<uint32_t> values);

void EncodeRle(std::span<const uint32_t> values, int bit_width, std::string& out);
// One value, `count` times.
void EncodeRun(uint32_t value, size_t count, int bit_width, std::string& out);

}  // namespace tarn
