// Deflate and its CRC, as Avro blocks, gzipped metadata and checksums need them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

// Without header or trailer.
std::string Deflate(std::string_view bytes);
std::string Inflate(std::string_view bytes);

bool IsGzip(std::string_view bytes);
std::string Gunzip(std::string_view bytes);

uint32_t Crc32(std::string_view bytes);

}  // namespace tarn
