#include "tarn/parquet/page_codec.h"

#include <arrow/io/memory.h>
#include <parquet/column_page.h>

#include "tarn/base/error.h"
#include "tarn/base/units.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/checked_pages.h"

namespace tarn {

std::optional<StoredPages> SplitPages(const Chunk& chunk, int64_t rows,
                                      const parquet::ColumnDescriptor& column) {
  const bool repeats = column.max_repetition_level() > 0;
  // Joining holds all levels, and a whole page, in memory.
  constexpr int64_t kMostValues = 16'000'000;
  constexpr int64_t kLargestPage = 256 * kMiB;
  if ((repeats && chunk.pages.empty()) || chunk.values > kMostValues) return std::nullopt;
  CheckedPages reader(chunk, column);
  StoredPages pages;
  int64_t total_rows = 0;
  int64_t total_values = 0;
  while (const auto page = reader.Next()) {
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      if (pages.dictionary || !pages.data.empty())
        throw Corrupt("a dictionary page is out of place");
      pages.dictionary = {.bytes = page->buffer(),
                          .values = static_cast<parquet::DictionaryPage&>(*page).num_values()};
      continue;
    }
    if (page->type() != parquet::PageType::DATA_PAGE) return std::nullopt;
    const auto& data = static_cast<parquet::DataPageV1&>(*page);
    if ((repeats && data.repetition_level_encoding() != parquet::Encoding::RLE) ||
        (column.max_definition_level() > 0 &&
         data.definition_level_encoding() != parquet::Encoding::RLE)) {
      return std::nullopt;
    }
    if (data.uncompressed_size() > kLargestPage) return std::nullopt;
    total_values += data.num_values();
    if (total_values > chunk.values)
      throw Corrupt("the pages of column \"{}\" have more values than it", column.name());
    StoredPage stored{page->buffer(), data.encoding(), data.num_values(), data.uncompressed_size(),
                      data.num_values()};
    if (const size_t i = pages.data.size(); i < chunk.pages.size()) {
      stored.summary = chunk.pages[i].summary;
      const int64_t end = i + 1 < chunk.pages.size() ? chunk.pages[i + 1].first_row : rows;
      if (repeats && (chunk.pages[i].first_row < 0 || chunk.pages[i].first_row > end))
        throw Corrupt("the pages of column \"{}\" are out of order", column.name());
      if (repeats) stored.rows = end - chunk.pages[i].first_row;
    }
    total_rows += stored.rows;
    pages.data.push_back(std::move(stored));
  }
  if (total_rows != rows)
    throw Corrupt("the pages of column \"{}\" do not add up to its rows", column.name());
  return pages;
}

ChunkBuilder::ChunkBuilder(const FileLayout& layout, int column)
    : out_(Check(arrow::io::BufferOutputStream::Create())),
      unused_metadata_(parquet::ColumnChunkMetaDataBuilder::Make(
          layout.writer_properties(), layout.parquet_schema().Column(column))),
      compressed_(Check(arrow::AllocateResizableBuffer(0))) {
  const auto& properties = layout.writer_properties()->default_column_properties();
  const auto& options = properties.codec_options();
  writer_ = parquet::PageWriter::Open(out_, properties.compression(), unused_metadata_.get(), -1,
                                      -1, arrow::default_memory_pool(), false, nullptr, nullptr,
                                      /*page_write_checksum_enabled=*/true, nullptr, nullptr,
                                      options ? *options : parquet::CodecOptions());
}

void ChunkBuilder::AddDictionary(std::string_view plain, int32_t entries) {
  chunk_.uncompressed_size += writer_->WriteDictionaryPage(
      {std::make_shared<arrow::Buffer>(plain), entries, parquet::Encoding::PLAIN});
  chunk_.data_offset = Check(out_->Tell());
  ++chunk_.dictionary_encodings[parquet::Encoding::PLAIN];
}

void ChunkBuilder::AddStored(const StoredPage& page) {
  const int64_t offset = Check(out_->Tell());
  chunk_.uncompressed_size += writer_->WriteDataPage(
      parquet::DataPageV1(page.bytes, page.values, page.encoding, parquet::Encoding::RLE,
                          parquet::Encoding::RLE, page.uncompressed_size));
  chunk_.pages.push_back(
      {offset, static_cast<int32_t>(Check(out_->Tell()) - offset), rows_, page.summary});
  chunk_.values += page.values;
  ++chunk_.data_encodings[page.encoding];
  rows_ += page.rows;
}

void ChunkBuilder::AddUncompressed(StoredPage page, std::string_view body) {
  page.bytes = std::make_shared<arrow::Buffer>(body);
  page.uncompressed_size = std::ssize(body);
  if (writer_->has_compressor()) {
    writer_->Compress(*page.bytes, compressed_.get());
    page.bytes = compressed_;
  }
  AddStored(page);
}

Chunk ChunkBuilder::Finish() {
  chunk_.bytes = Check(out_->Finish());
  return std::move(chunk_);
}

}  // namespace tarn
