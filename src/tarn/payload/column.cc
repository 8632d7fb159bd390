#include "tarn/payload/column.h"

#include <unordered_set>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_builders.h>
#include <simdjson.h>

#include "tarn/base/bytes.h"
#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"
#include "tarn/base/text.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/table/value_codec.h"

namespace tarn::payload {

namespace {

size_t WidthOf(const Type& type) {
  if (type.is_nested()) return 0;
  switch (type.id) {
    case TypeId::kBoolean: return 1;
    case TypeId::kInt:
    case TypeId::kDate:
    case TypeId::kFloat: return 4;
    case TypeId::kDecimal:
    case TypeId::kUuid: return 16;
    case TypeId::kFixed: return type.width;
    case TypeId::kString:
    case TypeId::kBinary: return 0;
    default: return 8;
  }
}

std::shared_ptr<arrow::Buffer> BitsOf(std::span<const uint8_t> flags) {
  auto bits = Check(arrow::AllocateEmptyBitmap(std::ssize(flags)));
  uint8_t* out = bits->mutable_data();
  for (size_t i = 0; i < flags.size(); ++i) out[i / 8] |= flags[i] << i % 8;
  return bits;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  // For short text the call costs more than the check.
  if (text.size() > 64) return simdjson::validate_utf8(text);
  uint64_t bits = 0;
  size_t i = 0;
  for (; i + sizeof(bits) <= text.size(); i += sizeof(bits)) bits |= LoadLittle<uint64_t>(&text[i]);
  for (; i < text.size(); ++i) bits |= static_cast<uint8_t>(text[i]);
  return (bits & 0x8080808080808080) == 0 || simdjson::validate_utf8(text);
}

Column::Column(const Field& field, const std::string& prefix)
    : field_(field), path_(prefix + field.name), width_(WidthOf(field.type)) {
  if (width_ == 0 && type().id != TypeId::kStruct) ends_ = {0};
  for (const Field& child : field.type.fields) {
    if (!IsStored(child)) continue;
    by_name_[Lower(child.name)] = children_.size();
    children_.emplace_back(child, path_.empty() ? "" : path_ + ".");
  }
  int64_t fields = 0;
  ForEachField({&field_, 1}, [&](const Field&) { ++fields; });
  most_rows_ = (int64_t{1} << 24) / fields;
}

int64_t Column::CountBytes() const {
  auto bytes =
      static_cast<int64_t>(is_valid_.size() + bytes_.size() + ends_.size() * sizeof(int32_t));
  for (const Column& child : children_) bytes += child.CountBytes();
  return bytes;
}

Column* Column::Find(std::string_view name, size_t guess) {
  if (guess < children_.size() && children_[guess].field_.name == name) return &children_[guess];
  const auto found = by_name_.find(Lower(name));
  return found != by_name_.end() ? &children_[found->second] : nullptr;
}

void Column::AddEmpty(bool is_valid) {
  is_valid_.push_back(is_valid);
  if (!ends_.empty()) return ends_.push_back(ends_.back());
  bytes_.append(width_, '\0');
  for (Column& child : children_) child.Pad();
}

// A byte of a record can stand for a whole empty struct, so a list of wide ones could fill memory.
void Column::RequireRoom() const {
  if (size() > most_rows_) throw Invalid("\"{}\" has too many values", path_);
}

void Column::Pad() { AddEmpty(field_.required); }

void Column::AddNull() {
  RequireRoom();
  if (field_.required) throw Invalid("\"{}\" is NOT NULL, but has no value", path_);
  AddEmpty(false);
}

void Column::AddLong(int64_t value) {
  if (type().is_floating()) return AddDouble(static_cast<double>(value));
  const bool fits = width_ == 4 ? std::in_range<int32_t>(value)
                                : type().id != TypeId::kTime ||
                                      (value >= 0 && value < kSecondsPerDay * kMicrosPerSecond);
  if (!fits) throw Invalid("\"{}\": {} is not a value of type {}", path_, value, ToString(type()));
  width_ == 4 ? AddFixed(static_cast<int32_t>(value)) : AddFixed(value);
}

void Column::AddDouble(double value) {
  width_ == 4 ? AddFixed(static_cast<float>(value)) : AddFixed(value);
}

void Column::AddDecimal(Int128 unscaled) {
  if (const Int128 limit = PowerOfTen(type().width); unscaled >= limit || unscaled <= -limit)
    throw Invalid("\"{}\": the value has too many digits for {}", path_, ToString(type()));
  AddFixed(unscaled);
}

void Column::AddDecimalBytes(std::string_view bytes) {
  while (bytes.size() > sizeof(Int128) && bytes[0] == ((bytes[1] & 0x80) != 0 ? '\xff' : '\0'))
    bytes.remove_prefix(1);
  const Value value = FromBytes(type(), bytes);
  if (value.is_null())
    throw Invalid("\"{}\": {} bytes are not a value of type {}", path_, bytes.size(),
                  ToString(type()));
  AddDecimal(value.as<Int128>());
}

void Column::AddBytes(std::string_view bytes) {
  if (type().id == TypeId::kString && !IsUtf8(bytes))
    throw Invalid("\"{}\": the text is not UTF-8", path_);
  if (width_ == 0) return AddText(bytes);
  if (bytes.size() != width_)
    throw Invalid("\"{}\": {} bytes are not a value of type {}", path_, bytes.size(),
                  ToString(type()));
  bytes_ += bytes;
  is_valid_.push_back(1);
}

void Column::AddText(std::string_view text) {
  if (bytes_.size() + text.size() > INT32_MAX)
    throw Invalid("\"{}\": the value is too large", path_);
  bytes_ += text;
  ends_.push_back(static_cast<int32_t>(bytes_.size()));
  is_valid_.push_back(1);
}

void Column::Add(const Value& primitive) {
  std::visit(
      Overloaded{[&](bool value) { AddBool(value); }, [&](int64_t value) { AddLong(value); },
                 [&](double value) { AddDouble(value); }, [&](Int128 value) { AddDecimal(value); },
                 [&](const std::string& value) { AddBytes(value); },
                 [&](const auto&) { AddNull(); }},
      primitive);
}

// Engines refuse to read such a map.
void Column::RefuseRepeatedKeys() const {
  const Column& keys = children_[0];
  if (keys.size() - ends_.back() < 2) return;
  std::unordered_set<std::string_view> seen;
  for (int64_t i = ends_.back(); i < keys.size(); ++i) {
    const std::string_view bytes = keys.bytes_;
    if (!seen.insert(keys.width_ > 0
                         ? bytes.substr(i * keys.width_, keys.width_)
                         : bytes.substr(keys.ends_[i], keys.ends_[i + 1] - keys.ends_[i]))
             .second)
      throw Invalid("\"{}\": a key appears twice", path_);
  }
}

void Column::End() {
  RequireRoom();
  if (type().id == TypeId::kMap) RefuseRepeatedKeys();
  if (type().id != TypeId::kStruct) {
    ends_.push_back(static_cast<int32_t>(children_[0].size()));
  } else {
    for (Column& child : children_) {
      if (child.size() > size() + 1) throw Invalid("\"{}\" appears twice", child.path_);
      if (child.size() > size()) continue;
      child.field_.write_default.is_null() ? child.AddNull()
                                           : child.Add(child.field_.write_default);
    }
  }
  is_valid_.push_back(1);
}

void Column::Truncate(int64_t rows) {
  is_valid_.resize(rows);
  if (!ends_.empty()) ends_.resize(rows + 1);
  if (!type().is_nested()) bytes_.resize(width_ > 0 ? rows * width_ : ends_.back());
  for (Column& child : children_) child.Truncate(ends_.empty() ? rows : ends_.back());
}

Value Column::Last() const {
  if (is_last_null()) return {};
  const std::string_view bytes =
      std::string_view(bytes_).substr(width_ > 0 ? bytes_.size() - width_ : ends_[size() - 1]);
  return type().id == TypeId::kDecimal ? Value(LoadLittle<Int128>(&bytes[0]))
                                       : FromBytes(type(), bytes);
}

std::shared_ptr<arrow::Array> Column::Finish() {
  const int64_t nulls = std::ranges::count(is_valid_, 0);
  const auto data = arrow::ArrayData::Make(ArrowType(type()), size(),
                                           {nulls > 0 ? BitsOf(is_valid_) : nullptr}, nulls);
  is_valid_.clear();
  if (!ends_.empty()) data->buffers.push_back(arrow::Buffer::FromVector(std::exchange(ends_, {0})));
  std::string bytes = std::exchange(bytes_, {});
  if (type().id == TypeId::kBoolean) {
    data->buffers.push_back(BitsOf({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}));
  } else if (!type().is_nested()) {
    // The next batch is likely to be as large.
    bytes_.reserve(bytes.size() + bytes.size() / 16);
    data->buffers.push_back(arrow::Buffer::FromString(std::move(bytes)));
  }
  for (Column& child : children_) data->child_data.push_back(child.Finish()->data());
  if (type().id == TypeId::kMap) {
    const arrow::ArrayDataVector parts = data->child_data;
    data->child_data = {arrow::ArrayData::Make(data->type->field(0)->type(), parts[0]->length,
                                               {nullptr}, parts, 0)};
  }
  return arrow::MakeArray(data);
}

Batch BatchOf(std::span<const Field> fields,
              std::span<const std::shared_ptr<arrow::Array>> structs) {
  const auto schema = ArrowSchema(fields);
  arrow::ArrayVector columns;
  for (const auto& field : schema->fields()) {
    std::shared_ptr<arrow::Array> column;
    for (size_t i = 0; !column; ++i)
      column = static_cast<const arrow::StructArray&>(*structs[i]).GetFieldByName(field->name());
    columns.push_back(std::move(column));
  }
  return arrow::RecordBatch::Make(schema, structs[0]->length(), std::move(columns));
}

}  // namespace tarn::payload
