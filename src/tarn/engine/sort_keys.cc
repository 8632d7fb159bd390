#include "tarn/engine/sort_keys.h"

#include <bit>
#include <cmath>
#include <ranges>

#include <arrow/api.h>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

template <typename T>
void AppendBig(std::string& key, T bits) {
  bits = std::byteswap(bits);
  key.append(reinterpret_cast<const char*>(&bits), sizeof(bits));
}

// In the order of Compare. No encoding is the start of another.
void AppendOrdered(std::string& key, const Value& value, TypeId type) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if (const auto* number = std::get_if<int64_t>(&value)) {
    if (type == TypeId::kInt || type == TypeId::kDate)
      return AppendBig(key, static_cast<uint32_t>(*number) ^ (1U << 31));
    AppendBig(key, static_cast<uint64_t>(*number) ^ kSign);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    for (const char c : *text) {
      key += c;
      if (c == '\0') key += '\xff';
    }
    key.append(2, '\0');
  } else if (const auto* real = std::get_if<double>(&value)) {
    const auto bits = std::bit_cast<uint64_t>(*real);
    AppendBig(key, std::isnan(*real) ? UINT64_MAX : (bits & kSign) != 0 ? ~bits : bits | kSign);
  } else if (const auto* decimal = std::get_if<Int128>(&value)) {
    AppendBig(key, static_cast<uint64_t>(*decimal >> 64) ^ kSign);
    AppendBig(key, static_cast<uint64_t>(*decimal));
  } else {
    key += static_cast<char>(value.as<bool>());
  }
}

}  // namespace

SortKeys::SortKeys(const Schema& schema, std::span<const PartitionField> partitioning,
                   std::span<const SortField> keys, bool is_curve) {
  const auto add = [&](const SortField& field) {
    auto ancestry = schema.Ancestry(field.source);
    if (field.transform.kind == Transform::kVoid || ancestry.empty() || !IsStored(*ancestry.back()))
      return;
    const TypeId result = field.transform.ResultType(ancestry.back()->type).id;
    parts_.push_back({field, std::move(ancestry), result});
  };
  for (const PartitionField& field : partitioning) add({field.source, field.transform});
  first_on_curve_ = parts_.size();
  std::ranges::for_each(keys, add);
  if (!is_curve || parts_.size() < first_on_curve_ + 2) first_on_curve_ = parts_.size();
}

void SortKeys::AppendPart(const Part& part, const arrow::Array& values, int64_t row,
                          std::string& key) {
  const Type& type = part.ancestry.back()->type;
  Value value = ValueAt(values, type, row);
  if (part.field.transform.kind != Transform::kIdentity)
    value = part.field.transform.Apply(type, value).value_or(value);
  key += static_cast<char>(value.is_null() != part.field.nulls_first);
  if (value.is_null()) return;
  const size_t start = key.size();
  AppendOrdered(key, value, part.result);
  for (size_t i = start; part.field.descending && i < key.size(); ++i)
    key[i] = static_cast<char>(~key[i]);
}

std::vector<Field> SortKeys::SampledColumns() const {
  std::vector<Field> columns;
  for (const Part& part : parts_ | std::views::drop(first_on_curve_)) {
    if (!std::ranges::contains(columns, part.ancestry[0]->id, &Field::id))
      columns.push_back(*part.ancestry[0]);
  }
  return columns;
}

void SortKeys::Sample(const Batch& batch, int64_t every_rows) {
  constexpr size_t kLongest = 64;
  const std::scoped_lock lock(mutex_);
  for (Part& part : parts_ | std::views::drop(first_on_curve_)) {
    const auto values = ScalarColumn(batch, part.ancestry);
    for (int64_t row = every_rows - 1 - sampled_rows_ % every_rows; row < batch->num_rows();
         row += every_rows) {
      std::string key;
      AppendPart(part, *values, row, key);
      part.sample.push_back(key.substr(0, kLongest));
    }
  }
  sampled_rows_ += batch->num_rows();
}

void SortKeys::EndSample() {
  for (Part& part : parts_ | std::views::drop(first_on_curve_))
    quantiles_.emplace_back(std::move(part.sample), CurveBits(parts_.size() - first_on_curve_));
}

Batch SortKeys::Attach(const Batch& batch, size_t file) const {
  const int last = batch->num_columns() - 1;
  const int64_t* positions = batch->column_data(last)->GetValues<int64_t>(1);
  const Batch rows = Check(batch->RemoveColumn(last));
  arrow::ArrayVector columns;
  for (const Part& part : parts_) columns.push_back(ScalarColumn(rows, part.ancestry));

  std::string keys;
  std::vector<int32_t> offsets(rows->num_rows() + 1);
  std::vector<uint32_t> cell(quantiles_.size());
  std::string value;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    for (size_t i = 0; i < first_on_curve_; ++i) AppendPart(parts_[i], *columns[i], row, keys);
    for (size_t axis = 0; axis < cell.size(); ++axis) {
      value.clear();
      AppendPart(parts_[first_on_curve_ + axis], *columns[first_on_curve_ + axis], row, value);
      cell[axis] = quantiles_[axis].CellOf(value);
    }
    if (!cell.empty()) AppendBig(keys, HilbertIndex(cell, CurveBits(cell.size())));
    AppendBig(keys, RowOrigin{file, positions[row]}.Pack());
    if (keys.size() > INT32_MAX)
      throw Unsupported("the sort keys of {} rows are larger than 2 GiB together", row);
    offsets[row + 1] = static_cast<int32_t>(keys.size());
  }
  keys.shrink_to_fit();
  return Check(rows->AddColumn(last, "",
                               std::make_shared<arrow::BinaryArray>(
                                   rows->num_rows(), arrow::Buffer::FromVector(std::move(offsets)),
                                   arrow::Buffer::FromString(std::move(keys)))));
}

Batch SortKeys::Detach(const Batch& batch, std::vector<uint64_t>* origins) {
  const auto& keys = static_cast<const arrow::BinaryArray&>(*batch->columns().back());
  for (int64_t row = 0; origins != nullptr && row < keys.length(); ++row) {
    const std::string_view key = keys.GetView(row);
    origins->push_back(LoadBig<uint64_t>(&key[key.size() - sizeof(uint64_t)]));
  }
  return Check(batch->RemoveColumn(batch->num_columns() - 1));
}

}  // namespace tarn
