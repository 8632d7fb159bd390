#include "tarn/parquet/source_file.h"

#include <utility>

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/index_location.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/checked_pages.h"
#include "tarn/parquet/statistics.h"

namespace tarn {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::PrimitiveNode;

std::shared_ptr<arrow::Buffer> ReadRange(arrow::io::RandomAccessFile& input, int64_t offset,
                                         int64_t length) {
  if (offset < 0 || length < 0 || length > Check(input.GetSize()) - offset) {
    throw Corrupt("the footer points outside the file");
  }
  return Check(input.ReadAt(offset, length));
}

// Writers differ on whether they mark a plain integer as signed.
bool IsBare(const parquet::LogicalType& type) {
  if (!type.is_int()) return type.is_none();
  const auto& integer = static_cast<const parquet::IntLogicalType&>(type);
  return integer.is_signed() && integer.bit_width() >= 32;
}

bool SameStorage(const Node& a, const Node& b, bool by_name) {
  if ((by_name ? a.name() != b.name() : a.field_id() != b.field_id()) ||
      a.repetition() != b.repetition() || a.is_group() != b.is_group()) {
    return false;
  }
  if (a.is_group()) {
    const auto& left = static_cast<const GroupNode&>(a);
    const auto& right = static_cast<const GroupNode&>(b);
    if (left.field_count() != right.field_count()) return false;
    for (int i = 0; i < left.field_count(); ++i) {
      if (!SameStorage(*left.field(i), *right.field(i), by_name)) return false;
    }
    return true;
  }
  const auto& left = static_cast<const PrimitiveNode&>(a);
  const auto& right = static_cast<const PrimitiveNode&>(b);
  return left.physical_type() == right.physical_type() &&
         (left.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY ||
          left.type_length() == right.type_length()) &&
         (a.logical_type()->Equals(*b.logical_type()) ||
          (IsBare(*a.logical_type()) && IsBare(*b.logical_type())));
}

void CountEncodings(const parquet::ColumnChunkMetaData& metadata, Chunk& chunk) {
  for (const auto& stats : metadata.encoding_stats()) {
    const bool is_dictionary = stats.page_type == parquet::PageType::DICTIONARY_PAGE;
    (is_dictionary ? chunk.dictionary_encodings : chunk.data_encodings)[stats.encoding] +=
        stats.count;
  }
}

// For a footer that lacks the counts, or the place of the dictionary: reads the page headers.
void SurveyPages(const parquet::ColumnDescriptor& column, Chunk& chunk) {
  chunk.dictionary_encodings = chunk.data_encodings = {};
  CheckedPages pages(chunk, column);
  while (const auto page = pages.Next()) {
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      ++chunk.dictionary_encodings[static_cast<parquet::DictionaryPage&>(*page).encoding()];
      chunk.data_offset = pages.position();
    } else {
      ++chunk.data_encodings[static_cast<parquet::DataPage&>(*page).encoding()];
    }
  }
}

void VerifyChunk(const Chunk& chunk, const parquet::ColumnDescriptor& column) {
  for (CheckedPages pages(chunk, column); pages.Next();) {
  }
}

}  // namespace

SourceFile::SourceFile(const std::shared_ptr<ObjectReader>& reader) {
  if (reader->size() <= 4 * kMiB) {
    const std::shared_ptr bytes = Check(arrow::AllocateBuffer(reader->size()));
    reader->ReadAt(0, bytes->size(), bytes->mutable_data());
    input_ = std::make_shared<arrow::io::BufferReader>(bytes);
  } else {
    input_ = ArrowInput(reader);
  }
  footer_ = parquet::ReadMetaData(input_);
}

SourceFile::SourceFile(const std::shared_ptr<arrow::Buffer>& bytes)
    : input_(std::make_shared<arrow::io::BufferReader>(bytes)),
      footer_(parquet::ReadMetaData(input_)) {}

void VerifyChecksums(const RowGroup& group, const parquet::SchemaDescriptor& schema) {
  for (int column = 0; const Chunk& chunk : group.chunks)
    VerifyChunk(chunk, *schema.Column(column++));
}

void SourceFile::VerifyChecksums(std::optional<size_t> group) const {
  for (int i = 0; i < row_groups(); ++i) {
    if (std::cmp_equal(group.value_or(i), i) && Rows(i) > 0) {
      // A column at a time, since another writer's row group may be larger than memory.
      for (int column = 0; column < footer_->num_columns(); ++column)
        VerifyChunk(CopyChunk(i, column), *footer_->schema()->Column(column));
    }
  }
}

int SourceFile::row_groups() const { return footer_->num_row_groups(); }

int64_t SourceFile::Rows(int group) const { return footer_->RowGroup(group)->num_rows(); }

int64_t SourceFile::Bytes(int group) const {
  const auto metadata = footer_->RowGroup(group);
  if (metadata->total_compressed_size() > 0) return metadata->total_compressed_size();
  int64_t bytes = 0;
  for (int i = 0; i < metadata->num_columns(); ++i) {
    bytes += metadata->ColumnChunk(i)->total_compressed_size();
  }
  return bytes;
}

bool SourceFile::Fits(const FileLayout& layout) const {
  const GroupNode& mine = *footer_->schema()->group_node();
  const GroupNode& wanted = *layout.stored_schema().group_node();
  const bool by_name = layout.fields()[0].stored.is_found_by_name;
  if (mine.field_count() < wanted.field_count()) return false;
  for (int i = 0; i < mine.field_count(); ++i) {
    const FieldId id = mine.field(i)->field_id();
    if (i < wanted.field_count() ? !SameStorage(*mine.field(i), *wanted.field(i), by_name)
                                 : id != hidden::kRowId && id != hidden::kLastUpdated) {
      return false;
    }
  }
  const auto codec = layout.writer_properties()->default_column_properties().compression();
  for (int group = 0; group < row_groups(); ++group) {
    const auto metadata = footer_->RowGroup(group);
    for (int i = 0; i < std::ssize(layout.leaves()); ++i) {
      if (metadata->ColumnChunk(i)->compression() != codec) return false;
    }
  }
  return true;
}

RowGroup SourceFile::Copy(int group, size_t columns) const {
  RowGroup copy{Rows(group)};
  for (size_t i = 0; i < columns; ++i) copy.chunks.push_back(CopyChunk(group, static_cast<int>(i)));
  return copy;
}

Chunk SourceFile::CopyChunk(int group, int column) const {
  const auto row_group = footer_->RowGroup(group);
  const auto metadata = row_group->ColumnChunk(column);
  const parquet::ColumnDescriptor& descriptor = *footer_->schema()->Column(column);
  int64_t start = metadata->data_page_offset();
  if (metadata->has_dictionary_page() && metadata->dictionary_page_offset() > 0) {
    start = std::min(start, metadata->dictionary_page_offset());
  }
  Chunk chunk{.bytes = ReadRange(*input_, start, metadata->total_compressed_size()),
              .data_offset = metadata->data_page_offset() - start,
              .values = metadata->num_values(),
              .uncompressed_size = metadata->total_uncompressed_size(),
              .summary = SummaryOf(*metadata)};
  CountEncodings(*metadata, chunk);
  if (chunk.data_encodings.empty() ||
      chunk.dictionary_encodings.empty() != (chunk.data_offset == 0)) {
    SurveyPages(descriptor, chunk);
  }
  if (metadata->bloom_filter_offset() && metadata->bloom_filter_length()) {
    chunk.bloom_filter =
        ReadRange(*input_, *metadata->bloom_filter_offset(), *metadata->bloom_filter_length())
            ->ToString();
  }

  if (chunk.data_encodings.size() == 1 && chunk.data_encodings.begin()->second == 1) {
    const auto size = static_cast<int32_t>(chunk.bytes->size() - chunk.data_offset);
    chunk.pages = {{chunk.data_offset, size, 0, chunk.summary}};
    return chunk;
  }
  const auto& reading = parquet::default_reader_properties();
  if (const auto at = metadata->GetOffsetIndexLocation()) {
    const auto index = parquet::OffsetIndex::Make(
        ReadRange(*input_, at->offset, at->length)->data(), at->length, reading);
    for (const auto& page : index->page_locations()) {
      chunk.pages.push_back({page.offset - start, page.compressed_page_size, page.first_row_index});
    }
  }
  if (const auto at = metadata->GetColumnIndexLocation()) {
    const auto index = parquet::ColumnIndex::Make(
        descriptor, ReadRange(*input_, at->offset, at->length)->data(), at->length, reading);
    if (index->null_pages().size() != chunk.pages.size()) return chunk;
    for (size_t i = 0; i < chunk.pages.size(); ++i) {
      ValueSummary& summary = chunk.pages[i].summary;
      summary.all_null = index->null_pages()[i];
      if (index->has_null_counts()) summary.nulls = index->null_counts()[i];
      if (!summary.all_null) {
        summary.bounds = {index->encoded_min_values()[i], index->encoded_max_values()[i]};
      }
    }
  }
  return chunk;
}

template <typename Physical, typename Result, typename Convert>
std::vector<std::optional<Result>> SourceFile::ReadColumn(int group, FieldId field,
                                                          Convert convert) const {
  std::vector<std::optional<Result>> result;
  for (int column = 0; column < footer_->num_columns(); ++column) {
    const parquet::ColumnDescriptor& descriptor = *footer_->schema()->Column(column);
    if (descriptor.schema_node()->field_id() != field) continue;
    if (descriptor.physical_type() != Physical::type_num) {
      throw Corrupt("column \"{}\" has the wrong type", descriptor.name());
    }
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    const auto file = parquet::ParquetFileReader::Open(input_, properties, footer_);
    const auto untyped = file->RowGroup(group)->Column(column);
    auto& reader = static_cast<parquet::TypedColumnReader<Physical>&>(*untyped);
    constexpr int64_t kStep = 4096;
    std::vector<int16_t> levels(kStep);
    std::vector<typename Physical::c_type> values(kStep);
    while (reader.HasNext()) {
      int64_t present = 0;
      const int64_t count =
          reader.ReadBatch(kStep, levels.data(), nullptr, values.data(), &present);
      for (int64_t i = 0, next = 0; i < count; ++i) {
        result.emplace_back();
        if (levels[i] == descriptor.max_definition_level()) result.back() = convert(values[next++]);
      }
    }
    if (std::ssize(result) != Rows(group))
      throw Corrupt("column \"{}\" is cut short", descriptor.name());
  }
  return result;
}

std::vector<std::optional<int64_t>> SourceFile::ReadLongs(int group, FieldId field) const {
  return ReadColumn<parquet::Int64Type, int64_t>(group, field, std::identity());
}

std::vector<std::optional<std::string>> SourceFile::ReadStrings(int group, FieldId field) const {
  return ReadColumn<parquet::ByteArrayType, std::string>(group, field, parquet::ByteArrayToString);
}

}  // namespace tarn
