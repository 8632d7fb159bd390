#include "tarn/parquet/foreign_file.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/statistics.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

using parquet::LogicalType;

struct ForeignType {
  Type type;
  bool is_portable = true;  // Iceberg's readers take it in format version 2.
  int64_t factor = 1;       // From its stored unit to the type's; 0 if its bounds are of no use.
};

ForeignType TemporalType(const LogicalType& logical) {
  using Unit = LogicalType::TimeUnit;
  if (logical.is_time()) {
    const auto unit = static_cast<const parquet::TimeLogicalType&>(logical).time_unit();
    if (unit == Unit::NANOS) throw Unsupported("times in nanoseconds are not supported");
    return {{TypeId::kTime}, unit == Unit::MICROS, unit == Unit::MICROS};
  }
  const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(logical);
  const bool has_zone = timestamp.is_adjusted_to_utc();
  if (timestamp.time_unit() == Unit::NANOS)
    return {{has_zone ? TypeId::kTimestampTzNs : TypeId::kTimestampNs}, false};
  return {Type{has_zone ? TypeId::kTimestampTz : TypeId::kTimestamp}, true,
          timestamp.time_unit() == Unit::MILLIS ? 1000 : 1};
}

ForeignType ForeignTypeOf(const parquet::ColumnDescriptor& column) {
  const LogicalType& logical = *column.logical_type();
  if (logical.is_null()) return {{TypeId::kUnknown}, false, 0};
  if (logical.is_decimal() && column.type_precision() <= kMaxDecimalPrecision)
    return {Type::Decimal(column.type_precision(), column.type_scale())};
  if (logical.is_date()) return {{TypeId::kDate}};
  if (logical.is_time() || logical.is_timestamp()) return TemporalType(logical);
  if (logical.is_string() || logical.is_enum() || logical.is_JSON()) return {{TypeId::kString}};
  if (logical.is_UUID()) return {{TypeId::kUuid}};
  if (logical.is_int()) {
    const auto& integer = static_cast<const parquet::IntLogicalType&>(logical);
    if (!integer.is_signed() && integer.bit_width() >= 32)
      return {integer.bit_width() == 32 ? Type{TypeId::kLong} : Type::Decimal(20, 0), false, 0};
  } else if (!logical.is_none()) {
    throw Unsupported("the type {} is not supported", logical.ToString());
  }
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN: return {{TypeId::kBoolean}};
    case parquet::Type::INT32: return {{TypeId::kInt}};
    case parquet::Type::INT64: return {{TypeId::kLong}};
    case parquet::Type::INT96: return {{TypeId::kTimestampTz}, true, 0};
    case parquet::Type::FLOAT: return {{TypeId::kFloat}};
    case parquet::Type::DOUBLE: return {{TypeId::kDouble}};
    case parquet::Type::FIXED_LEN_BYTE_ARRAY: return {Type{TypeId::kFixed, column.type_length()}};
    default: return {{TypeId::kBinary}};
  }
}

// Makes a bound what Tarn's own files would store for it. False if that cannot be done.
bool Restate(std::string& bound, const parquet::ColumnDescriptor& column, const ForeignType& as) {
  const bool is_integer = column.physical_type() == parquet::Type::INT32 ||
                          column.physical_type() == parquet::Type::INT64;
  if (as.type.id != TypeId::kDecimal && as.factor == 1) return true;
  const Value stored = FromBytes(is_integer ? Type{TypeId::kLong} : as.type, bound);
  if (stored.is_null() || as.factor == 0) return false;
  const Int128 number =
      (is_integer ? stored.as<int64_t>() : stored.as<Int128>()) * Int128{as.factor};
  const bool is_wide = as.type.id == TypeId::kDecimal && as.type.width > 18;
  bound = is_wide ? DecimalBytes(number) : LittleBytes(static_cast<int64_t>(number));
  return is_wide || number == static_cast<int64_t>(number);
}

// Whether the column lies in a list of two levels, whose repeated field is the element itself.
// Iceberg Java fails on those.
bool IsInOldList(const parquet::ColumnDescriptor& column) {
  for (const auto* node = column.schema_node().get(); node->parent() != nullptr;
       node = node->parent()) {
    if (!node->is_repeated() || node->parent()->logical_type()->is_map() ||
        node->parent()->converted_type() == parquet::ConvertedType::MAP_KEY_VALUE)
      continue;
    if (!node->parent()->logical_type()->is_list() || !node->is_group() ||
        node->name() == "array" || node->name().ends_with("_tuple") ||
        static_cast<const parquet::schema::GroupNode*>(node)->field_count() > 1)
      return true;
  }
  return false;
}

class FooterReader {
 public:
  FooterReader(const parquet::FileMetaData& footer, ForeignFile& out)
      : footer_(footer), out_(out) {}

  Field FieldOf(const parquet::arrow::SchemaField& stored, const std::string& prefix,
                bool is_repeated) {
    Field field{++last_id_, stored.field->name()};
    if (const auto& notes = stored.field->metadata(); notes && notes->Contains("PARQUET:field_id"))
      out_.stored_ids[field.id] = std::stoi(Check(notes->Get("PARQUET:field_id")));
    const std::string name = prefix + field.name;
    const arrow::Type::type kind = stored.field->type()->id();
    if (stored.is_leaf()) {
      field.type = LeafOf(stored.column_index, field.id, name, is_repeated);
      return field;
    }
    field.type.id = kind == arrow::Type::STRUCT ? TypeId::kStruct
                    : kind == arrow::Type::MAP  ? TypeId::kMap
                                                : TypeId::kList;
    is_repeated |= kind != arrow::Type::STRUCT;
    auto& children = field.type.fields;
    for (const auto& child :
         kind == arrow::Type::MAP ? stored.children[0].children : stored.children)
      children.push_back(FieldOf(child, name + ".", is_repeated));
    if (field.type.id == TypeId::kList) children.at(0).name = "element";
    if (field.type.id == TypeId::kMap) {
      children.at(0).name = "key";
      children.at(0).required = true;
      children.at(1).name = "value";
    }
    return field;
  }

 private:
  Type LeafOf(int index, FieldId id, const std::string& name, bool is_repeated) {
    const parquet::ColumnDescriptor& column = *footer_.schema()->Column(index);
    const ForeignType as =
        Reading("column \"" + name + "\"", [&] { return ForeignTypeOf(column); });
    if (!as.is_portable && out_.obstacle.empty())
      out_.obstacle = fmt::format(
          "column \"{}\" is stored as {}", name,
          as.type.has_nanos() ? "a timestamp in nanoseconds" : column.logical_type()->ToString());
    if (IsInOldList(column) && out_.obstacle.empty())
      out_.obstacle =
          fmt::format("column \"{}\" is in a list of Parquet's old two-level form", name);
    const Leaf leaf{id, as.type};
    ColumnStats stats{id, 0, 0};
    ValueSummary total = NoValues();
    for (int group = 0; group < footer_.num_row_groups(); ++group) {
      const auto chunk = footer_.RowGroup(group)->ColumnChunk(index);
      if (chunk->num_values() == 0) continue;
      *stats.size += chunk->total_compressed_size();
      *stats.values += chunk->num_values();
      ValueSummary summary = SummaryOf(*chunk);
      if (auto& bounds = summary.bounds;
          bounds && !(Restate(bounds->first, column, as) && Restate(bounds->second, column, as)))
        bounds.reset();
      Merge(total, summary, leaf);
    }
    stats.nulls = total.nulls;
    SetBounds(stats, total, leaf);
    out_.file.StatsFor(id) = is_repeated ? ColumnStats{id, stats.size} : stats;
    return as.type;
  }

  const parquet::FileMetaData& footer_;
  ForeignFile& out_;
  FieldId last_id_ = 0;
};

}  // namespace

ForeignFile DescribeForeign(const std::shared_ptr<ObjectReader>& reader) {
  const auto footer = parquet::ReadMetaData(ArrowInput(reader));
  parquet::arrow::SchemaManifest manifest;
  Check(parquet::arrow::SchemaManifest::Make(
      footer->schema(), nullptr, parquet::default_arrow_reader_properties(), &manifest));
  ForeignFile foreign{.file = DataFile{.size = reader->size()}};
  for (FooterReader fields(*footer, foreign); const auto& column : manifest.schema_fields)
    foreign.columns.push_back(fields.FieldOf(column, "", false));
  for (int group = 0; group < footer->num_row_groups(); ++group)
    foreign.file.rows += footer->RowGroup(group)->num_rows();
  return foreign;
}

}  // namespace tarn
