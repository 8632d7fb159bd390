#include "tarn/parquet/checked_pages.h"

#include <optional>
#include <string_view>

#include "tarn/base/deflate.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/varint.h"

namespace tarn {
namespace {

// Told that the pages are not compressed, the reader returns them as they are stored.
std::unique_ptr<parquet::PageReader> OpenPages(std::shared_ptr<arrow::io::BufferReader> input,
                                               const Chunk& chunk,
                                               const parquet::ColumnDescriptor& column,
                                               bool verify) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(verify);
  return parquet::PageReader::Open(std::move(input), chunk.values, arrow::Compression::UNCOMPRESSED,
                                   properties, column);
}

// Writers start a header with four Thrift integers: the page's type, two sizes and the checksum.
// Nothing for a header that starts otherwise.
std::optional<uint32_t> StatedChecksum(std::string_view header) {
  constexpr char kNextFieldIsInt32 = 0x15;
  uint32_t zigzag = 0;
  for (int field = 1; field <= 4; ++field) {
    if (!header.starts_with(kNextFieldIsInt32)) return std::nullopt;
    header.remove_prefix(1);
    const auto number = TakeVarint(header);
    if (!number) return std::nullopt;
    zigzag = static_cast<uint32_t>(*number);
  }
  return (zigzag >> 1) ^ -(zigzag & 1);
}

}  // namespace

CheckedPages::CheckedPages(const Chunk& chunk, const parquet::ColumnDescriptor& column)
    : chunk_(chunk),
      column_(column),
      input_(std::make_shared<arrow::io::BufferReader>(chunk.bytes)),
      reader_(OpenPages(input_, chunk, column, /*verify=*/false)) {}

int64_t CheckedPages::position() const { return Check(input_->Tell()); }

std::shared_ptr<parquet::Page> CheckedPages::Next() {
  const std::string_view header = std::string_view(*chunk_.bytes).substr(position());
  auto page = reader_->NextPage();
  if (!page || is_all_checked_) return page;
  const auto stated = StatedChecksum(header);
  if (stated && *stated == Crc32(std::string_view(*page->buffer()))) return page;
  // Arrow's CRC is several times slower, so it judges only a chunk that is in doubt.
  const auto judge = OpenPages(std::make_shared<arrow::io::BufferReader>(chunk_.bytes), chunk_,
                               column_, /*verify=*/true);
  while (judge->NextPage()) {
  }
  is_all_checked_ = true;
  return page;
}

}  // namespace tarn
