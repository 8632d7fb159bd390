#include "tarn/parquet/encoder.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>

#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/source_file.h"

namespace tarn {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

// Appends the primitive arrays under `array`, in the order of the file's columns.
void CollectLeaves(const ArrayPtr& array, const Field& field, const std::string& name,
                   int64_t parent_nulls, std::vector<ArrayPtr>& leaves) {
  if (field.required && array->null_count() > parent_nulls) {
    throw Invalid("column \"{}\" is NOT NULL, but a row has no value for it", name);
  }
  if (field.type.id == TypeId::kInt && field.type.width != 0) {
    const int32_t limit = 1 << (field.type.width - 1);
    for (const auto value : static_cast<const arrow::Int32Array&>(*array)) {
      if (value && (*value < -limit || *value >= limit))
        throw Invalid("column \"{}\" is a {}, and cannot hold {}", name, ToString(field.type),
                      *value);
    }
  }
  if (!field.type.is_nested()) return leaves.push_back(array);
  ArrayPtr parent = array;
  if (field.type.id != TypeId::kStruct) {
    const auto& list = static_cast<const arrow::ListArray&>(*array);
    const int64_t first = list.value_offset(0);
    parent = list.values()->Slice(first, list.value_offset(list.length()) - first);
  }
  for (int i = 0; const Field& child : field.type.fields) {
    if (!IsStored(child)) continue;
    const bool is_element = field.type.id == TypeId::kList;
    CollectLeaves(
        is_element ? parent
                   : Check(static_cast<const arrow::StructArray&>(*parent).GetFlattenedField(i++)),
        child, name + "." + child.name, is_element ? 0 : parent->null_count(), leaves);
  }
}

int64_t CountNans(const arrow::Array& array) {
  const auto count = [&]<typename T>(const T* values) {
    int64_t nans = 0;
    for (int64_t i = 0; i < array.length(); ++i) nans += std::isnan(values[i]) && array.IsValid(i);
    return nans;
  };
  if (array.type_id() == arrow::Type::FLOAT) return count(array.data()->GetValues<float>(1));
  return array.type_id() == arrow::Type::DOUBLE ? count(array.data()->GetValues<double>(1)) : 0;
}

// Whether a column that starts like `sample` would still be worth a dictionary in a large row
// group. Deciding that way even for a small file lets compaction join files without decoding them.
bool DeservesDictionary(const arrow::Array& sample) {
  constexpr int64_t kSampleSize = 4096;
  constexpr double kMostEntries = 16'384;
  if (sample.type_id() == arrow::Type::BOOL) return false;
  const bool is_binary = arrow::is_binary_like(sample.type_id());
  const size_t width =
      sample.type_id() == arrow::Type::EXTENSION ? 16 : sample.type()->byte_width();
  std::vector<size_t> hashes;
  for (int64_t i = 0; i < std::min(sample.length(), kSampleSize); ++i) {
    if (sample.IsNull(i)) continue;
    const size_t hash = std::hash<std::string_view>()(
        is_binary ? static_cast<const arrow::BinaryArray&>(sample).GetView(i)
                  : std::string_view(
                        sample.data()->GetValues<char>(1, (sample.offset() + i) * width), width));
    // A run counts once: a key that repeats only next to itself keeps bringing new values.
    if (hashes.empty() || hashes.back() != hash) hashes.push_back(hash);
  }
  std::ranges::sort(hashes);
  double seen = 0;
  double once = 0;
  double twice = 0;
  for (const auto run : hashes | std::views::chunk_by(std::equal_to())) {
    ++seen;
    once += run.size() == 1;
    twice += run.size() == 2;
  }
  // Chao's estimate of how many distinct values the whole column has.
  return seen + once * (once - 1) / (2 * (twice + 1)) <= kMostEntries;
}

void ChooseEncoding(parquet::WriterProperties::Builder& builder,
                    const parquet::ColumnDescriptor& column, const arrow::Array& values,
                    const Leaf& leaf, bool delta_encodings) {
  const std::string path = column.path()->ToDotString();
  const auto type = column.physical_type();
  if (leaf.bloom_filter && type != parquet::Type::BOOLEAN) {
    builder.enable_bloom_filter(path, {.ndv = std::max<int64_t>(values.length(), 1)});
  }
  if (DeservesDictionary(values)) return;
  builder.disable_dictionary(path);
  if (!delta_encodings) return;
  if (type == parquet::Type::INT32 || type == parquet::Type::INT64) {
    builder.encoding(path, parquet::Encoding::DELTA_BINARY_PACKED);
  } else if (type == parquet::Type::BYTE_ARRAY) {
    builder.encoding(path, parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY);
  }
}

// Each column goes through a file of its own in memory, so columns are encoded independently and
// only one at a time is held twice.
std::vector<Chunk> EncodeColumn(const FileLayout& layout, const Field& field, int column,
                                int first_leaf, std::span<const Batch> batches) {
  arrow::ArrayVector parts;
  for (const Batch& batch : batches) parts.push_back(batch->column(column));
  const ArrayPtr array = parts.size() == 1 ? parts[0] : Check(arrow::Concatenate(parts));
  std::vector<ArrayPtr> leaves;
  CollectLeaves(array, field, field.name, 0, leaves);

  parquet::WriterProperties::Builder builder(*layout.writer_properties());
  builder.enable_page_checksum();
  for (int i = 0; i < std::ssize(leaves); ++i) {
    ChooseEncoding(builder, *layout.parquet_schema().Column(first_leaf + i), *leaves[i],
                   layout.leaves()[first_leaf + i], layout.delta_encodings());
  }
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  const auto writer =
      Check(parquet::arrow::FileWriter::Open(arrow::Schema({layout.arrow_schema()->field(column)}),
                                             arrow::default_memory_pool(), out, builder.build()));
  Check(writer->NewRowGroup());
  Check(writer->WriteColumnChunk(*array));
  Check(writer->Close());

  std::vector<Chunk> chunks = SourceFile(Check(out->Finish())).Copy(0, leaves.size()).chunks;
  for (size_t i = 0; i < chunks.size(); ++i) chunks[i].nans = CountNans(*leaves[i]);
  return chunks;
}

size_t CountLeaves(const Field& field) {
  size_t count = IsStored(field) && !field.type.is_nested() ? 1 : 0;
  for (const Field& child : field.type.fields) count += CountLeaves(child);
  return count;
}

std::vector<Batch> Slice(std::span<const Batch> batches, int64_t from, int64_t to) {
  std::vector<Batch> slices;
  for (const Batch& batch : batches) {
    const int64_t rows = batch->num_rows();
    const int64_t first = std::max<int64_t>(from, 0);
    if (first < std::min(to, rows))
      slices.push_back(batch->Slice(first, std::min(to, rows) - first));
    from -= rows;
    to -= rows;
  }
  return slices;
}

}  // namespace

RowGroup EncodeRowGroup(const FileLayout& layout, std::span<const Batch> batches, int threads) {
  RowGroup group{.chunks = std::vector<Chunk>(layout.leaves().size())};
  for (const Batch& batch : batches) group.rows += batch->num_rows();
  std::vector<std::pair<const Field*, int>> columns;
  for (int first_leaf = 0; const Field& field : layout.fields()) {
    if (IsStored(field)) columns.emplace_back(&field, first_leaf);
    first_leaf += static_cast<int>(CountLeaves(field));
  }
  ParallelFor(columns.size(), group.rows < 1000 ? 1 : threads, [&](size_t i) {
    const auto [field, first_leaf] = columns[i];
    std::ranges::move(EncodeColumn(layout, *field, static_cast<int>(i), first_leaf, batches),
                      group.chunks.begin() + first_leaf);
  });
  return group;
}

std::vector<RowGroup> EncodeRows(const FileLayout& layout, std::span<const Batch> batches,
                                 int threads) {
  int64_t rows = 0;
  for (const Batch& batch : batches) rows += batch->num_rows();
  std::vector<RowGroup> groups;
  if (rows == 0) return groups;
  int64_t parts = std::max<int64_t>(1, rows / kRowGroupRows);
  if (parts == 1) {
    groups.push_back(EncodeRowGroup(layout, batches, threads));
    if (groups[0].bytes() <= 2 * layout.row_group_bytes()) return groups;
    // Only encoding tells the stored size, and this is rare enough to do twice.
    constexpr int64_t kFewestRows = 100;
    parts = std::min(groups[0].bytes() / std::max<int64_t>(layout.row_group_bytes(), 1),
                     rows / kFewestRows);
    if (parts < 2) return groups;
    groups.clear();
  }
  for (int64_t part = 0; part < parts; ++part) {
    std::ranges::move(
        EncodeRows(layout, Slice(batches, rows * part / parts, rows * (part + 1) / parts), threads),
        std::back_inserter(groups));
  }
  return groups;
}

}  // namespace tarn
