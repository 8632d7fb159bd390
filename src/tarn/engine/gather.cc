#include "tarn/engine/gather.h"

#include <cstring>
#include <utility>

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/util/bit_util.h>

#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

using Parts = arrow::ArrayDataVector;
using Refs = std::span<const RowRef>;

std::shared_ptr<arrow::Buffer> GatherValidity(const Parts& parts, Refs rows) {
  if (std::ranges::none_of(parts, &arrow::ArrayData::MayHaveNulls)) return nullptr;
  auto bits = Check(arrow::AllocateEmptyBitmap(std::ssize(rows)));
  for (int64_t i = 0; const auto [batch, row] : rows)
    arrow::bit_util::SetBitTo(bits->mutable_data(), i++, parts[batch]->IsValid(row));
  return bits;
}

template <typename T>
std::shared_ptr<arrow::Buffer> GatherFixed(const Parts& parts, Refs rows) {
  std::vector<const T*> values;
  for (const auto& part : parts) values.push_back(part->GetValues<T>(1));
  std::shared_ptr buffer = Check(arrow::AllocateBuffer(std::ssize(rows) * sizeof(T)));
  for (T* out = buffer->template mutable_data_as<T>(); const auto [batch, row] : rows)
    *out++ = values[batch][row];
  return buffer;
}

void GatherStrings(const Parts& parts, Refs rows, arrow::BufferVector& buffers) {
  // Most strings are short, and one move of this size beats a call.
  constexpr int64_t kStep = 32;
  struct Source {
    const int32_t* offsets;
    const uint8_t* bytes;
    int64_t size;
  };
  std::vector<Source> sources;
  int64_t total = 0;
  for (const auto& part : parts) {
    const auto& bytes = part->buffers[2];
    sources.push_back(
        {part->GetValues<int32_t>(1), bytes ? bytes->data() : nullptr, bytes ? bytes->size() : 0});
    total += sources.back().offsets[part->length] - sources.back().offsets[0];
  }
  if (total > INT32_MAX)
    throw Unsupported("{} values of one column are larger than 2 GiB together", rows.size());
  auto* offsets = buffers.emplace_back(Check(arrow::AllocateBuffer((std::ssize(rows) + 1) * 4)))
                      ->mutable_data_as<int32_t>();
  uint8_t* out = buffers.emplace_back(Check(arrow::AllocateBuffer(total + kStep)))->mutable_data();
  int32_t end = *offsets = 0;
  for (const auto [batch, row] : rows) {
    const Source& source = sources[batch];
    const int32_t start = source.offsets[row];
    const int32_t length = source.offsets[row + 1] - start;
    if (length <= kStep && start + kStep <= source.size) {
      std::memcpy(out + end, source.bytes + start, kStep);
    } else if (length > 0) {
      std::memcpy(out + end, source.bytes + start, length);
    }
    *++offsets = end += length;
  }
}

std::shared_ptr<arrow::ArrayData> GatherByArrow(const Parts& parts, Refs rows) {
  arrow::ArrayVector arrays;
  std::vector<int64_t> starts = {0};
  for (const auto& part : parts) {
    arrays.push_back(arrow::MakeArray(part));
    starts.push_back(starts.back() + part->length);
  }
  std::vector<int64_t> indices;
  indices.reserve(rows.size());
  for (const auto [batch, row] : rows) indices.push_back(starts[batch] + row);
  return Check(arrow::compute::Take(
                   *Check(arrow::Concatenate(arrays)),
                   arrow::Int64Array(std::ssize(rows), arrow::Buffer::Wrap(indices))))
      ->data();
}

std::shared_ptr<arrow::ArrayData> GatherColumn(const Parts& parts, Refs rows) {
  const auto& type = parts[0]->type;
  const bool is_text = arrow::is_binary_like(type->id());
  const int width =
      arrow::is_primitive(type->id()) || arrow::is_decimal(type->id()) ? type->byte_width() : 0;
  if (!is_text && width != 4 && width != 8 && width != 16) return GatherByArrow(parts, rows);
  arrow::BufferVector buffers;
  buffers.reserve(3);
  buffers.push_back(GatherValidity(parts, rows));
  if (is_text) {
    GatherStrings(parts, rows, buffers);
  } else {
    buffers.push_back(width == 4   ? GatherFixed<int32_t>(parts, rows)
                      : width == 8 ? GatherFixed<int64_t>(parts, rows)
                                   : GatherFixed<std::array<int64_t, 2>>(parts, rows));
  }
  return arrow::ArrayData::Make(type, std::ssize(rows), std::move(buffers));
}

}  // namespace

Batch GatherRows(std::vector<Batch> batches, std::span<const RowRef> rows) {
  const auto schema = batches[0]->schema();
  std::vector<Parts> parts(schema->num_fields());
  for (const Batch& batch : std::exchange(batches, {})) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(batch->column_data()[i]);
  }
  Parts columns;
  for (Parts& column : parts) columns.push_back(GatherColumn(std::exchange(column, {}), rows));
  return arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(columns));
}

}  // namespace tarn
