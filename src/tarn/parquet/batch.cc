#include "tarn/parquet/batch.h"

#include <utility>

#include <arrow/api.h>
#include <arrow/extension/uuid.h>
#include <arrow/util/byte_size.h>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

std::shared_ptr<arrow::Field> ArrowField(const Field& field) {
  return arrow::field(field.name, ArrowType(field.type), !field.required,
                      arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(field.id)}));
}

arrow::FieldVector ArrowFields(std::span<const Field> fields) {
  arrow::FieldVector result;
  for (const Field& field : fields) {
    if (IsStored(field)) result.push_back(ArrowField(field));
  }
  return result;
}

arrow::FieldVector StoredFields(std::span<const Field> fields) {
  arrow::FieldVector result;
  for (const Field& field : fields) {
    if (!IsStored(field)) continue;
    const Type& type = field.type;
    const arrow::FieldVector children = StoredFields(type.fields);
    auto stored = ArrowField(field)->WithName(field.stored_name());
    if (type.id == TypeId::kStruct) stored = stored->WithType(arrow::struct_(children));
    if (type.id == TypeId::kList) stored = stored->WithType(arrow::list(children[0]));
    if (type.id == TypeId::kMap)
      stored = stored->WithType(std::make_shared<arrow::MapType>(children[0], children[1]));
    if (type.id == TypeId::kInt && type.width != 0)
      stored = stored->WithType(type.width == 8 ? arrow::int8() : arrow::int16());
    result.push_back(field.stored.has_id ? stored : stored->RemoveMetadata());
  }
  return result;
}

// The same layout without extension types, which have no builders.
std::shared_ptr<arrow::DataType> StorageType(const std::shared_ptr<arrow::DataType>& type) {
  arrow::FieldVector fields;
  for (const auto& field : type->fields())
    fields.push_back(field->WithType(StorageType(field->type())));
  switch (type->id()) {
    case arrow::Type::EXTENSION: return static_cast<arrow::ExtensionType&>(*type).storage_type();
    case arrow::Type::STRUCT: return arrow::struct_(fields);
    case arrow::Type::LIST: return arrow::list(fields[0]);
    case arrow::Type::MAP: return std::make_shared<arrow::MapType>(fields[0]);
    default: return type;
  }
}

void Retype(arrow::ArrayData& data, const std::shared_ptr<arrow::DataType>& type) {
  data.type = type;
  for (int i = 0; i < type->num_fields(); ++i) Retype(*data.child_data[i], type->field(i)->type());
}

template <typename Builder, typename... Args>
void AppendAs(arrow::ArrayBuilder& builder, const Args&... args) {
  Check(static_cast<Builder&>(builder).Append(args...));
}

void Append(arrow::ArrayBuilder& builder, const Type& type, const Value& value) {
  if (value.is_null()) return Check(builder.AppendNull());
  switch (type.id) {
    case TypeId::kBoolean: return AppendAs<arrow::BooleanBuilder>(builder, value.as<bool>());
    case TypeId::kInt: return AppendAs<arrow::Int32Builder>(builder, value.as<int64_t>());
    case TypeId::kLong: return AppendAs<arrow::Int64Builder>(builder, value.as<int64_t>());
    case TypeId::kDate: return AppendAs<arrow::Date32Builder>(builder, value.as<int64_t>());
    case TypeId::kTime: return AppendAs<arrow::Time64Builder>(builder, value.as<int64_t>());
    case TypeId::kFloat: return AppendAs<arrow::FloatBuilder>(builder, value.as<double>());
    case TypeId::kDouble: return AppendAs<arrow::DoubleBuilder>(builder, value.as<double>());
    case TypeId::kDecimal:
    case TypeId::kUuid:
    case TypeId::kFixed:
      return AppendAs<arrow::FixedSizeBinaryBuilder>(builder, type.id == TypeId::kDecimal
                                                                  ? LittleBytes(value.as<Int128>())
                                                                  : value.as<std::string>());
    case TypeId::kString:
    case TypeId::kBinary: return AppendAs<arrow::BinaryBuilder>(builder, value.as<std::string>());
    case TypeId::kStruct:
      AppendAs<arrow::StructBuilder>(builder);
      for (int i = 0, child = 0; i < std::ssize(type.fields); ++i) {
        if (!IsStored(type.fields[i])) continue;
        Append(*builder.child(child++), type.fields[i].type, value.as<Values>()[i]);
      }
      return;
    case TypeId::kList:
      AppendAs<arrow::ListBuilder>(builder);
      for (const Value& element : value.as<Values>()) {
        Append(*static_cast<arrow::ListBuilder&>(builder).value_builder(), type.fields[0].type,
               element);
      }
      return;
    case TypeId::kMap: {
      auto& map = static_cast<arrow::MapBuilder&>(builder);
      Check(map.Append());
      for (size_t i = 0; const Value& part : value.as<Values>()) {
        Append(i == 0 ? *map.key_builder() : *map.item_builder(), type.fields[i].type, part);
        i = 1 - i;
      }
      return;
    }
    default: return AppendAs<arrow::TimestampBuilder>(builder, value.as<int64_t>());
  }
}

}  // namespace

std::shared_ptr<arrow::DataType> ArrowType(const Type& type) {
  if (type.is_timestamp()) {
    return arrow::timestamp(type.has_nanos() ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO,
                            type.has_zone() ? "UTC" : "");
  }
  switch (type.id) {
    case TypeId::kBoolean: return arrow::boolean();
    case TypeId::kInt: return arrow::int32();
    case TypeId::kLong: return arrow::int64();
    case TypeId::kFloat: return arrow::float32();
    case TypeId::kDouble: return arrow::float64();
    case TypeId::kDecimal: return arrow::decimal128(type.width, type.scale);
    case TypeId::kDate: return arrow::date32();
    case TypeId::kTime: return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeId::kString: return arrow::utf8();
    case TypeId::kUuid: return arrow::extension::uuid();
    case TypeId::kFixed: return arrow::fixed_size_binary(type.width);
    case TypeId::kBinary: return arrow::binary();
    case TypeId::kStruct: return arrow::struct_(ArrowFields(type.fields));
    case TypeId::kList: return arrow::list(ArrowField(type.fields[0]));
    case TypeId::kMap:
      return std::make_shared<arrow::MapType>(ArrowField(type.fields[0]),
                                              ArrowField(type.fields[1]));
    default: throw Unsupported("values of type {} cannot be written", ToString(type));
  }
}

std::shared_ptr<arrow::Schema> ArrowSchema(std::span<const Field> fields) {
  return arrow::schema(ArrowFields(fields));
}

std::shared_ptr<arrow::Schema> StoredArrowSchema(std::span<const Field> fields) {
  return arrow::schema(StoredFields(fields));
}

BatchBuilder::BatchBuilder(std::vector<Field> fields)
    : fields_(std::move(fields)), schema_(ArrowSchema(fields_)) {
  for (const auto& field : schema_->fields()) {
    builders_.push_back(Check(arrow::MakeBuilder(StorageType(field->type()))));
  }
}

BatchBuilder::~BatchBuilder() = default;

void BatchBuilder::Add(const Values& row) {
  for (size_t i = 0, column = 0; i < fields_.size(); ++i) {
    if (IsStored(fields_[i])) Append(*builders_[column++], fields_[i].type, row[i]);
  }
  ++rows_;
}

Batch BatchBuilder::Finish() {
  arrow::ArrayDataVector columns;
  for (int i = 0; i < schema_->num_fields(); ++i) {
    columns.push_back(Check(builders_[i]->Finish())->data());
    Retype(*columns.back(), schema_->field(i)->type());
  }
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(columns));
}

Value ValueAt(const arrow::Array& array, const Type& type, int64_t row) {
  if (array.IsNull(row)) return {};
  const arrow::ArrayData& data = *array.data();
  const auto fixed = [&](size_t width) {
    return std::string(data.GetValues<char>(1, (data.offset + row) * width), width);
  };
  switch (type.id) {
    case TypeId::kBoolean: return static_cast<const arrow::BooleanArray&>(array).Value(row);
    case TypeId::kInt:
    case TypeId::kDate: return data.GetValues<int32_t>(1)[row];
    case TypeId::kFloat: return double{data.GetValues<float>(1)[row]};
    case TypeId::kDouble: return data.GetValues<double>(1)[row];
    case TypeId::kDecimal: return LoadLittle<Int128>(fixed(sizeof(Int128)).data());
    case TypeId::kUuid: return fixed(16);
    case TypeId::kFixed: return fixed(type.width);
    case TypeId::kString:
    case TypeId::kBinary: return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    default: return data.GetValues<int64_t>(1)[row];
  }
}

std::shared_ptr<arrow::Array> ScalarColumn(const Batch& batch,
                                           std::span<const Field* const> ancestry) {
  auto column = batch->GetColumnByName(ancestry[0]->name);
  for (const Field* field : ancestry.subspan(1)) {
    const auto& parent = static_cast<const arrow::StructArray&>(*column);
    column = Check(parent.GetFlattenedField(parent.struct_type()->GetFieldIndex(field->name)));
  }
  return column;
}

int64_t CountRows(const Batch& batch) { return batch->num_rows(); }

int64_t CountBytes(const Batch& batch) { return arrow::util::TotalBufferSize(*batch); }

}  // namespace tarn
