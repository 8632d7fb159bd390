#include "tarn/engine/to_batch.h"

#include <ranges>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include "tarn/base/error.h"
#include "tarn/engine/duck_types.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

using duckdb::FlatVector;
using duckdb::ValidityMask;
using duckdb::Vector;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

template <typename T, typename Make>
BufferPtr Fill(size_t count, const Make& make) {
  BufferPtr buffer = Check(arrow::AllocateBuffer(count * sizeof(T)));
  for (size_t i = 0; i < count; ++i) buffer->mutable_data_as<T>()[i] = make(i);
  return buffer;
}

template <typename Test>
BufferPtr Bits(size_t count, const Test& test) {
  BufferPtr buffer = Check(arrow::AllocateEmptyBitmap(static_cast<int64_t>(count)));
  for (size_t i = 0; i < count; ++i) {
    if (test(i)) arrow::bit_util::SetBit(buffer->mutable_data(), static_cast<int64_t>(i));
  }
  return buffer;
}

// One flat vector on its way to Arrow.
struct Column {
  const Field& field;
  Vector& vector;
  size_t count;
  const ValidityMask& valid = FlatVector::Validity(vector);

  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(vector.GetData());
  }

  template <typename From, typename To = From>
  BufferPtr Copy() const {
    return Fill<To>(count, [values = data<From>()](size_t i) { return values[i]; });
  }

  // DuckDB marks infinity with the ends of the range, which other engines cannot read.
  template <typename T>
  BufferPtr CopyFinite() const {
    constexpr T kEnd = std::numeric_limits<T>::max();
    for (size_t i = 0; i < count; ++i) {
      if ((data<T>()[i] == kEnd || data<T>()[i] == -kEnd) && valid.RowIsValid(i)) {
        throw Invalid("column \"{}\" cannot hold infinity", field.name)
            .Hint("use NULL, or a far date such as 9999-12-31");
      }
    }
    return Copy<T>();
  }

  BufferPtr Decimals() const {
    switch (vector.GetType().InternalType()) {
      case duckdb::PhysicalType::INT16: return Copy<int16_t, Int128>();
      case duckdb::PhysicalType::INT32: return Copy<int32_t, Int128>();
      case duckdb::PhysicalType::INT64: return Copy<int64_t, Int128>();
      default:
        return Fill<Int128>(count,
                            [&](size_t i) { return ToInt128(data<duckdb::hugeint_t>()[i]); });
    }
  }

  BufferPtr Fixed(size_t width) const {
    std::string bytes(count * width, '\0');
    for (size_t i = 0; i < count; ++i) {
      if (!valid.RowIsValid(i)) continue;
      const std::string value = field.type.id == TypeId::kUuid
                                    ? UuidBytes(data<duckdb::hugeint_t>()[i])
                                    : data<duckdb::string_t>()[i].GetString();
      if (value.size() != width) {
        throw Invalid("column \"{}\" is {}, but a value has {} bytes", field.name,
                      ToString(field.type), value.size());
      }
      bytes.replace(i * width, width, value);
    }
    return arrow::Buffer::FromString(std::move(bytes));
  }

  template <typename Length>
  BufferPtr Offsets(const Length& length) const {
    int64_t end = 0;
    BufferPtr offsets = Fill<int32_t>(count + 1, [&](size_t i) {
      return end += i > 0 && valid.RowIsValid(i - 1) ? length(i - 1) : 0;
    });
    if (end > INT32_MAX)
      throw Unsupported("{} rows of column \"{}\" are larger than 2 GiB together", count,
                        field.name);
    return offsets;
  }

  void AddStrings(arrow::ArrayData& out) const {
    const auto* strings = data<duckdb::string_t>();
    const auto* offsets =
        out.buffers.emplace_back(Offsets([&](size_t i) { return strings[i].GetSize(); }))
            ->data_as<int32_t>();
    constexpr size_t kInlined = duckdb::string_t::INLINE_LENGTH;
    uint8_t* bytes =
        out.buffers.emplace_back(Check(arrow::AllocateBuffer(offsets[count] + kInlined)))
            ->mutable_data();
    for (size_t i = 0; i < count; ++i) {
      if (offsets[i + 1] == offsets[i]) continue;
      // A copy of a fixed size needs no call.
      if (strings[i].IsInlined()) {
        std::memcpy(bytes + offsets[i], strings[i].GetData(), kInlined);
      } else {
        std::memcpy(bytes + offsets[i], strings[i].GetData(), strings[i].GetSize());
      }
    }
  }

  void AddElements(arrow::ArrayData& out) const;
  std::shared_ptr<arrow::ArrayData> Convert(const std::shared_ptr<arrow::DataType>& type,
                                            const ValidityMask* parent) const;
};

// The Parquet reader gives most columns as dictionaries, and DuckDB's own way to flatten one tests
// and sets the validity of every row by a call.
template <typename T>
void FlattenDictionary(Vector& vector, size_t count) {
  const Vector& entries = duckdb::DictionaryVector::Child(vector);
  const duckdb::SelectionVector& selection = duckdb::DictionaryVector::SelVector(vector);
  const auto* values = reinterpret_cast<const T*>(entries.GetData());
  const ValidityMask& valid = FlatVector::Validity(entries);
  Vector flat(vector.GetType(), std::max<size_t>(count, STANDARD_VECTOR_SIZE));
  for (size_t i = 0; i < count; ++i) {
    const size_t entry = selection.get_index(i);
    reinterpret_cast<T*>(flat.GetData())[i] = values[entry];
    if (!valid.RowIsValid(entry)) FlatVector::Validity(flat).SetInvalid(i);
  }
  if constexpr (std::is_same_v<T, duckdb::string_t>)
    duckdb::StringVector::AddHeapReference(flat, vector);
  vector.Reference(flat);
}

void Flatten(Vector& vector, size_t count) {
  if (vector.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR &&
      duckdb::DictionaryVector::Child(vector).GetVectorType() == duckdb::VectorType::FLAT_VECTOR) {
    switch (vector.GetType().InternalType()) {
      case duckdb::PhysicalType::INT32: return FlattenDictionary<int32_t>(vector, count);
      case duckdb::PhysicalType::INT64: return FlattenDictionary<int64_t>(vector, count);
      case duckdb::PhysicalType::VARCHAR: return FlattenDictionary<duckdb::string_t>(vector, count);
      default: break;
    }
  }
  vector.Flatten(count);
}

std::shared_ptr<arrow::ArrayData> ToArrow(const Field& field, Vector& vector, size_t count,
                                          const std::shared_ptr<arrow::DataType>& type,
                                          const ValidityMask* parent = nullptr) {
  Flatten(vector, count);
  return Column{field, vector, count}.Convert(type, parent);
}

void Column::AddElements(arrow::ArrayData& out) const {
  const auto* lists = data<duckdb::list_entry_t>();
  const size_t total = out.buffers.emplace_back(Offsets([&](size_t i) { return lists[i].length; }))
                           ->data_as<int32_t>()[count];
  duckdb::SelectionVector selection(total + 1);
  for (size_t i = 0, next = 0; i < count; ++i) {
    for (size_t j = 0; valid.RowIsValid(i) && j < lists[i].length; ++j)
      selection.set_index(next++, lists[i].offset + j);
  }
  Vector& child = duckdb::ListVector::GetEntry(vector);
  Vector elements(child.GetType(), std::max<size_t>(total, STANDARD_VECTOR_SIZE));
  duckdb::VectorOperations::Copy(child, elements, selection, total, 0, 0);
  const Field entry{.name = field.name, .type = Type::Struct(field.type.fields)};
  out.child_data = {ToArrow(field.type.id == TypeId::kMap ? entry : field.type.fields[0], elements,
                            total, out.type->field(0)->type())};
}

std::shared_ptr<arrow::ArrayData> Column::Convert(const std::shared_ptr<arrow::DataType>& type,
                                                  const ValidityMask* parent) const {
  auto out = arrow::ArrayData::Make(type, static_cast<int64_t>(count), {nullptr}, 0);
  if (!valid.AllValid()) {
    // Arrow wants a required field to have some value where its struct is null.
    out->buffers[0] = Bits(count, [&](size_t i) {
      return valid.RowIsValid(i) || (field.required && parent != nullptr && !parent->RowIsValid(i));
    });
    out->null_count = arrow::kUnknownNullCount;
  }
  auto& buffers = out->buffers;
  switch (field.type.id) {
    case TypeId::kBoolean:
      buffers.push_back(Bits(count, [&](size_t i) { return data<uint8_t>()[i] != 0; }));
      break;
    case TypeId::kInt:
    case TypeId::kFloat: buffers.push_back(Copy<int32_t>()); break;
    case TypeId::kLong:
    case TypeId::kTime:
    case TypeId::kDouble: buffers.push_back(Copy<int64_t>()); break;
    case TypeId::kDate: buffers.push_back(CopyFinite<int32_t>()); break;
    case TypeId::kDecimal: buffers.push_back(Decimals()); break;
    case TypeId::kUuid: buffers.push_back(Fixed(16)); break;
    case TypeId::kFixed: buffers.push_back(Fixed(field.type.width)); break;
    case TypeId::kString:
    case TypeId::kBinary: AddStrings(*out); break;
    case TypeId::kList:
    case TypeId::kMap: AddElements(*out); break;
    case TypeId::kStruct:
      for (const auto& [child, values] :
           std::views::zip(field.type.fields, duckdb::StructVector::GetEntries(vector))) {
        if (!IsStored(child)) continue;
        out->child_data.push_back(
            ToArrow(child, *values, count,
                    type->field(static_cast<int>(out->child_data.size()))->type(), &valid));
      }
      break;
    default: buffers.push_back(CopyFinite<int64_t>());
  }
  return out;
}

}  // namespace

Batch BatchConverter::Convert(duckdb::DataChunk& chunk) const {
  arrow::ArrayDataVector columns;
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (IsStored(fields_[i])) {
      columns.push_back(ToArrow(fields_[i], chunk.data[i], chunk.size(),
                                schema_->field(static_cast<int>(columns.size()))->type()));
    } else if (duckdb::VectorOperations::HasNotNull(chunk.data[i], chunk.size())) {
      throw Invalid("column \"{}\" has the type unknown, which holds only nulls", fields_[i].name);
    }
  }
  return arrow::RecordBatch::Make(schema_, static_cast<int64_t>(chunk.size()), std::move(columns));
}

}  // namespace tarn
