#include "tarn/base/deflate.h"

#include <memory>

#include <libdeflate.h>
#include <zlib.h>

#include "tarn/base/error.h"
#include "tarn/base/units.h"

namespace tarn {
namespace {

z_stream StreamOver(std::string_view bytes) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(std::to_address(bytes.begin())));
  stream.avail_in = bytes.size();
  return stream;
}

std::string Expand(std::string_view bytes, int window_bits) {
  z_stream stream = StreamOver(bytes);
  if (inflateInit2(&stream, window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, inflateEnd);
  std::string result;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (std::ssize(result) >= kGiB) throw Corrupt("compressed data expands to more than 1 GiB");
    result.resize(std::min<size_t>(std::max(result.size() * 2, bytes.size() * 4 + 64), kGiB));
    stream.next_out = reinterpret_cast<Bytef*>(result.data()) + stream.total_out;
    stream.avail_out = result.size() - stream.total_out;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Corrupt("compressed data is damaged");
  }
  result.resize(stream.total_out);
  return result;
}

}  // namespace

std::string Deflate(std::string_view bytes) {
  z_stream stream = StreamOver(bytes);
  if (deflateInit2(&stream, 3, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = result.size();
  deflate(&stream, Z_FINISH);  // Cannot fail: there is room for the worst case.
  result.resize(stream.total_out);
  deflateEnd(&stream);
  return result;
}

std::string Inflate(std::string_view bytes) { return Expand(bytes, -MAX_WBITS); }

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string Gunzip(std::string_view bytes) { return Expand(bytes, MAX_WBITS + 16); }

// Unlike zlib, libdeflate uses the processor's instructions for this.
uint32_t Crc32(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace tarn
