#include "tarn/parquet/page_expander.h"

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <zstd.h>

#include "tarn/base/error.h"
#include "tarn/base/units.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {

PageExpander::PageExpander(arrow::Compression::type codec)
    : codec_(codec), decompressor_(Check(arrow::util::Codec::Create(codec))) {}

std::string_view PageExpander::Expand(const arrow::Buffer& bytes, size_t size) {
  expanded_.resize(size);
  if (codec_ != arrow::Compression::ZSTD) {
    expanded_.resize(
        Check(decompressor_->Decompress(bytes.size(), bytes.data(), std::ssize(expanded_),
                                        reinterpret_cast<uint8_t*>(expanded_.data()))));
    return expanded_;
  }
  // Arrow makes a context for each page, and in a virtual machine that costs more than a small
  // page.
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  if (ZSTD_decompressDCtx(context.get(), expanded_.data(), size, bytes.data(), bytes.size()) !=
      size)
    throw Corrupt("a page cannot be decompressed");
  return expanded_;
}

std::string_view PageExpander::Data(const StoredPage& page) {
  return decompressor_ ? Expand(*page.bytes, page.uncompressed_size)
                       : std::string_view(*page.bytes);
}

// A page reader does not tell the expanded size of a dictionary page, but a lone frame may.
std::string_view PageExpander::Dictionary(const StoredPage& page, const Chunk& chunk,
                                          const parquet::ColumnDescriptor& column) {
  const std::string_view stored(*page.bytes);
  if (!decompressor_) return stored;
  if (codec_ == arrow::Compression::ZSTD &&
      ZSTD_findFrameCompressedSize(stored.data(), stored.size()) == stored.size()) {
    if (const auto size = ZSTD_getFrameContentSize(stored.data(), stored.size()); size < 64 * kMiB)
      return Expand(*page.bytes, size);
  }
  const auto reader =
      parquet::PageReader::Open(std::make_shared<arrow::io::BufferReader>(chunk.bytes),
                                chunk.values, codec_, parquet::default_reader_properties(), column);
  return expanded_ = std::string_view(*reader->NextPage()->buffer());
}

}  // namespace tarn
