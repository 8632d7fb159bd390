#include "tarn/engine/duck_types.h"

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"

namespace tarn {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

// DuckDB flips the first bit of a UUID, so that it sorts as a signed number.
constexpr Int128 kUuidFlip = Int128{1} << 127;

duckdb::hugeint_t ToHuge(Int128 number) {
  return {static_cast<int64_t>(number >> 64), static_cast<uint64_t>(number)};
}

duckdb::Value DuckNested(const Type& type, const Values& parts) {
  duckdb::vector<duckdb::Value> first;
  duckdb::vector<duckdb::Value> second;
  if (type.id == TypeId::kStruct) {
    for (size_t i = 0; i < type.fields.size(); ++i) {
      first.push_back(DuckValue(type.fields[i].type,
                                i < parts.size() ? parts[i] : type.fields[i].initial_default));
    }
    return duckdb::Value::STRUCT(DuckType(type), std::move(first));
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t field = i % type.fields.size();
    (field == 0 ? first : second).push_back(DuckValue(type.fields[field].type, parts[i]));
  }
  if (type.id == TypeId::kList)
    return duckdb::Value::LIST(DuckType(type.fields[0].type), std::move(first));
  return duckdb::Value::MAP(DuckType(type.fields[0].type), DuckType(type.fields[1].type),
                            std::move(first), std::move(second));
}

}  // namespace

Int128 ToInt128(duckdb::hugeint_t number) { return Int128{number.upper} << 64 | number.lower; }

std::string UuidBytes(duckdb::hugeint_t uuid) { return BigBytes(ToInt128(uuid) ^ kUuidFlip); }

LogicalType DuckType(const Type& type) {
  switch (type.id) {
    case TypeId::kBoolean: return LogicalType::BOOLEAN;
    case TypeId::kUnknown:
    case TypeId::kInt: return LogicalType::INTEGER;
    case TypeId::kLong: return LogicalType::BIGINT;
    case TypeId::kFloat: return LogicalType::FLOAT;
    case TypeId::kDouble: return LogicalType::DOUBLE;
    case TypeId::kDecimal: return LogicalType::DECIMAL(type.width, type.scale);
    case TypeId::kDate: return LogicalType::DATE;
    case TypeId::kTime: return LogicalType::TIME;
    case TypeId::kTimestamp: return LogicalType::TIMESTAMP;
    case TypeId::kTimestampTz: return LogicalType::TIMESTAMP_TZ;
    case TypeId::kTimestampNs:
    case TypeId::kTimestampTzNs: return LogicalType::TIMESTAMP_NS;
    case TypeId::kString: return LogicalType::VARCHAR;
    case TypeId::kUuid: return LogicalType::UUID;
    case TypeId::kFixed:
    case TypeId::kBinary: return LogicalType::BLOB;
    case TypeId::kList: return LogicalType::LIST(DuckType(type.fields[0].type));
    case TypeId::kMap:
      return LogicalType::MAP(DuckType(type.fields[0].type), DuckType(type.fields[1].type));
    case TypeId::kStruct: {
      duckdb::child_list_t<LogicalType> children;
      for (const Field& field : type.fields)
        children.emplace_back(field.name, DuckType(field.type));
      return LogicalType::STRUCT(std::move(children));
    }
    default: throw Unsupported("the type {} is not supported", ToString(type));
  }
}

Type TypeFromDuck(const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::BOOLEAN: return {TypeId::kBoolean};
    case LogicalTypeId::SQLNULL:
    case LogicalTypeId::TINYINT:
    case LogicalTypeId::SMALLINT:
    case LogicalTypeId::UTINYINT:
    case LogicalTypeId::USMALLINT:
    case LogicalTypeId::INTEGER: return {TypeId::kInt};
    case LogicalTypeId::UINTEGER:
    case LogicalTypeId::BIGINT: return {TypeId::kLong};
    case LogicalTypeId::UBIGINT: return Type::Decimal(20, 0);
    case LogicalTypeId::UHUGEINT:
    case LogicalTypeId::HUGEINT: return Type::Decimal(kMaxDecimalPrecision, 0);
    case LogicalTypeId::FLOAT: return {TypeId::kFloat};
    case LogicalTypeId::DOUBLE: return {TypeId::kDouble};
    case LogicalTypeId::DECIMAL:
      return Type::Decimal(duckdb::DecimalType::GetWidth(type),
                           duckdb::DecimalType::GetScale(type));
    case LogicalTypeId::DATE: return {TypeId::kDate};
    case LogicalTypeId::TIME: return {TypeId::kTime};
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP: return {TypeId::kTimestamp};
    case LogicalTypeId::TIMESTAMP_TZ: return {TypeId::kTimestampTz};
    case LogicalTypeId::TIMESTAMP_NS: return {TypeId::kTimestampNs};
    case LogicalTypeId::ENUM:
    case LogicalTypeId::VARCHAR: return {TypeId::kString};
    case LogicalTypeId::UUID: return {TypeId::kUuid};
    case LogicalTypeId::BLOB: return {TypeId::kBinary};
    case LogicalTypeId::LIST: return Type::List(TypeFromDuck(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::ARRAY:
      return Type::List(TypeFromDuck(duckdb::ArrayType::GetChildType(type)));
    case LogicalTypeId::MAP:
      return Type::Map(TypeFromDuck(duckdb::MapType::KeyType(type)),
                       TypeFromDuck(duckdb::MapType::ValueType(type)));
    case LogicalTypeId::STRUCT: {
      std::vector<Field> fields;
      for (const auto& [name, child] : duckdb::StructType::GetChildTypes(type)) {
        fields.push_back({.name = name.empty() ? fmt::format("col{}", fields.size() + 1) : name,
                          .type = TypeFromDuck(child)});
      }
      return Type::Struct(std::move(fields));
    }
    default:
      throw Unsupported("a table cannot hold the type {}", type.ToString())
          .Hint("cast it to another type, such as string");
  }
}

std::vector<Field> FieldsFromDuck(std::span<const std::string> names,
                                  std::span<const LogicalType> types) {
  std::vector<Field> fields;
  for (size_t i = 0; i < names.size(); ++i) {
    try {
      fields.push_back({.name = names[i], .type = TypeFromDuck(types[i])});
    } catch (const Error& error) {
      throw error.In(fmt::format("column \"{}\"", names[i]));
    }
  }
  return fields;
}

duckdb::Value DuckValue(const Type& type, const Value& value) {
  using D = duckdb::Value;
  if (value.is_null() || type.id == TypeId::kUnknown) return D(DuckType(type));
  if (type.is_nested()) return DuckNested(type, value.as<Values>());
  switch (type.id) {
    case TypeId::kBoolean: return D::BOOLEAN(value.as<bool>());
    case TypeId::kInt: return D::INTEGER(static_cast<int32_t>(value.as<int64_t>()));
    case TypeId::kLong: return D::BIGINT(value.as<int64_t>());
    case TypeId::kFloat: return D::FLOAT(static_cast<float>(value.as<double>()));
    case TypeId::kDouble: return D::DOUBLE(value.as<double>());
    case TypeId::kDecimal:
      return type.width > 18
                 ? D::DECIMAL(ToHuge(value.as<Int128>()), type.width, type.scale)
                 : D::DECIMAL(static_cast<int64_t>(value.as<Int128>()), type.width, type.scale);
    case TypeId::kDate: return D::DATE(duckdb::date_t(static_cast<int32_t>(value.as<int64_t>())));
    case TypeId::kTime: return D::TIME(duckdb::dtime_t(value.as<int64_t>()));
    case TypeId::kTimestamp: return D::TIMESTAMP(duckdb::timestamp_t(value.as<int64_t>()));
    case TypeId::kTimestampTz: return D::TIMESTAMPTZ(duckdb::timestamp_tz_t(value.as<int64_t>()));
    case TypeId::kString: return {value.as<std::string>()};
    case TypeId::kUuid:
      return D::UUID(ToHuge(LoadBig<Int128>(value.as<std::string>().data()) ^ kUuidFlip));
    case TypeId::kFixed:
    case TypeId::kBinary: return D::BLOB_RAW(value.as<std::string>());
    default: return D::TIMESTAMPNS(duckdb::timestamp_ns_t(value.as<int64_t>()));
  }
}

Value ValueFromDuck(const Type& type, const duckdb::Value& value) {
  if (value.IsNull()) return {};
  if (type.is_nested()) {
    const bool is_struct = type.id == TypeId::kStruct;
    Values parts;
    for (const auto& child : is_struct ? duckdb::StructValue::GetChildren(value)
                                       : duckdb::ListValue::GetChildren(value)) {
      for (const auto& part : type.id == TypeId::kMap
                                  ? std::span(duckdb::StructValue::GetChildren(child))
                                  : std::span(&child, 1)) {
        parts.push_back(ValueFromDuck(type.fields[parts.size() % type.fields.size()].type, part));
      }
    }
    return parts;
  }
  if (type.id == TypeId::kUuid) return UuidBytes(value.GetValueUnsafe<duckdb::hugeint_t>());
  if (type.id == TypeId::kDecimal) return ToInt128(duckdb::IntegralValue::Get(value));
  switch (value.type().InternalType()) {
    case duckdb::PhysicalType::BOOL: return duckdb::BooleanValue::Get(value);
    case duckdb::PhysicalType::INT32: return value.GetValueUnsafe<int32_t>();
    case duckdb::PhysicalType::INT64: return value.GetValueUnsafe<int64_t>();
    case duckdb::PhysicalType::FLOAT: return double{duckdb::FloatValue::Get(value)};
    case duckdb::PhysicalType::DOUBLE: return duckdb::DoubleValue::Get(value);
    default: return duckdb::StringValue::Get(value);
  }
}

void PutValue(duckdb::Vector& out, size_t row, const Type& type, const Value& value) {
  using duckdb::FlatVector;
  using duckdb::ListVector;
  if (value.is_null()) return FlatVector::SetNull(out, row, true);
  FlatVector::Validity(out).SetValid(row);
  if (type.id == TypeId::kLong) {
    FlatVector::GetData<int64_t>(out)[row] = value.as<int64_t>();
  } else if (type.id == TypeId::kInt) {
    FlatVector::GetData<int32_t>(out)[row] = static_cast<int32_t>(value.as<int64_t>());
  } else if (type.id == TypeId::kBinary) {
    FlatVector::GetData<duckdb::string_t>(out)[row] =
        duckdb::StringVector::AddStringOrBlob(out, value.as<std::string>());
  } else if (type.id == TypeId::kList || type.id == TypeId::kMap) {
    const auto& parts = value.as<Values>();
    const size_t width = type.fields.size();
    const size_t first = ListVector::GetListSize(out);
    FlatVector::GetData<duckdb::list_entry_t>(out)[row] = {first, parts.size() / width};
    ListVector::Reserve(out, first + parts.size() / width);
    ListVector::SetListSize(out, first + parts.size() / width);
    duckdb::Vector& entries = ListVector::GetEntry(out);
    for (size_t i = 0; i < parts.size(); ++i)
      PutValue(width == 1 ? entries : *duckdb::StructVector::GetEntries(entries)[i % width],
               first + i / width, type.fields[i % width].type, parts[i]);
  } else {
    out.SetValue(row, DuckValue(type, value));
  }
}

}  // namespace tarn
