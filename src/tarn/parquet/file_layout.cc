#include "tarn/parquet/file_layout.h"

#include <arrow/util/compression.h>
#include <parquet/arrow/schema.h>
#include <parquet/properties.h>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

arrow::Compression::type CodecOf(const Properties& properties) {
  const std::string name = Lower(
      GetText(properties, property::kCodec, GetText(properties, property::kDeltaCodec, "zstd")));
  if (name == "none") return arrow::Compression::UNCOMPRESSED;
  // Arrow's LZ4 is Parquet's LZ4_RAW.
  if (name == "lz4" || name == "lz4_raw") return arrow::Compression::LZ4;
  const auto codec = arrow::util::Codec::GetCompressionType(name);
  if (!codec.ok() || !parquet::IsCodecSupported(*codec)) {
    throw Unsupported("cannot write Parquet with the codec \"{}\"", name)
        .Hint("set the table property '{}' to zstd, snappy or gzip", property::kCodec);
  }
  return *codec;
}

std::shared_ptr<parquet::WriterProperties> WriterPropertiesOf(const Properties& properties) {
  // A page that ends inside one of DuckDB's vectors takes its scan off the fast path.
  constexpr int64_t kPageRows = 10 * int64_t{2048};
  parquet::WriterProperties::Builder builder;
  const auto codec = CodecOf(properties);
  builder.compression(codec)
      ->enable_store_decimal_as_integer()
      ->enable_write_page_index()
      ->enable_page_checksum()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->max_rows_per_page(kPageRows)
      ->max_row_group_length(INT64_MAX);
  if (arrow::util::Codec::SupportsCompressionLevel(codec)) {
    const int64_t level =
        GetNumber(properties, property::kCodecLevel, codec == arrow::Compression::LZ4 ? 1 : 3);
    builder.compression_level(static_cast<int>(
        std::min<int64_t>(level, Check(arrow::util::Codec::MaximumCompressionLevel(codec)))));
  }
  return builder.build();
}

}  // namespace

FileLayout::FileLayout(std::vector<Field> fields, const Properties& properties)
    : fields_(std::move(fields)),
      arrow_schema_(ArrowSchema(fields_)),
      writer_(WriterPropertiesOf(properties)),
      delta_encodings_(GetFlag(properties, property::kDeltaEncodings, false)),
      target_file_size_(TargetFileSize(properties)),
      row_group_bytes_(std::min(GetNumber(properties, property::kRowGroupBytes, 128 * kMiB),
                                target_file_size_ / 4)) {
  Check(parquet::arrow::ToParquetSchema(arrow_schema_.get(), *writer_, &parquet_schema_));
  bool is_plain = true;
  ForEachField(fields_, [&](const Field& field) { is_plain &= field.stored == StoredAs(); });
  stored_schema_ = parquet_schema_;
  if (!is_plain)
    Check(parquet::arrow::ToParquetSchema(StoredArrowSchema(fields_).get(), *writer_,
                                          &stored_schema_));
  for (const Field& field : fields_) AddLeaves(field, "", false, properties);
}

void FileLayout::AddLeaves(const Field& field, const std::string& prefix, bool repeated,
                           const Properties& properties) {
  const std::string name = prefix + field.name;
  for (const Field& child : field.type.fields) {
    AddLeaves(child, name + ".", repeated || field.type.id != TypeId::kStruct, properties);
  }
  if (field.type.is_nested() || !IsStored(field)) return;
  Leaf leaf{field.id, field.type, name, repeated};
  const std::string mode = Lower(GetText(properties, std::string(property::kMetricsPrefix) + name,
                                         GetText(properties, property::kMetrics, "")));
  leaf.counted = mode != "none";
  if (mode == "none" || mode == "counts") leaf.bound_length = 0;
  if (mode == "full") leaf.bound_length = SIZE_MAX;
  if (mode.starts_with("truncate(")) {
    leaf.bound_length = ParseNumber<size_t>(mode.substr(9, mode.size() - 10)).value_or(16);
  }
  leaf.bloom_filter = GetFlag(properties, std::string(property::kBloomFilterPrefix) + name, false);
  leaves_.push_back(std::move(leaf));
}

bool FileLayout::IsFull(int64_t size, int64_t next) const {
  return size >= target_file_size_ * 4 / 5 && size + next > target_file_size_;
}

}  // namespace tarn
