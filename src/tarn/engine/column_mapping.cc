#include "tarn/engine/column_mapping.h"

#include <algorithm>
#include <ranges>

#include <parquet_reader.hpp>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/engine/duck_types.h"

namespace tarn {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ParquetColumnSchema;

const NameMapping& NamesBelow(const NameMapping& names, FieldId field) {
  static const NameMapping kNone;
  const auto found = std::ranges::find(names, field, &MappedField::id);
  return found == names.end() ? kNone : found->fields;
}

// The reader can decode these as the wanted type. A cast would apply a time zone, drop nanoseconds
// or escape bytes.
bool DecodesAs(const ParquetColumnSchema& column, const Type& wanted) {
  switch (column.type.id()) {
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
    case LogicalTypeId::TIMESTAMP_NS: return wanted.is_timestamp();
    case LogicalTypeId::TIME_TZ: return wanted.id == TypeId::kTime;
    case LogicalTypeId::VARCHAR:
    case LogicalTypeId::BLOB:
      return wanted.id == TypeId::kString || wanted.id == TypeId::kBinary ||
             (wanted.id == TypeId::kUuid && column.type_length == 16);
    default: return false;
  }
}

LogicalType StructOf(const ParquetColumnSchema& column) {
  duckdb::child_list_t<LogicalType> children;
  for (const auto& child : column.children) children.emplace_back(child.name, child.type);
  return LogicalType::STRUCT(std::move(children));
}

}  // namespace

void Mapping::Apply(duckdb::Vector* from, duckdb::Vector& to, size_t count) const {
  if (!source) return to.Reference(constant);
  if (children.empty()) {
    if (from->GetType() == to.GetType()) return to.Reference(*from);
    return duckdb::VectorOperations::DefaultCast(*from, to, count);
  }
  from->Flatten(count);
  if (wraps) {
    for (const auto& [child, output] :
         std::views::zip(children, duckdb::StructVector::GetEntries(to))) {
      child.Apply(from, *output, count);
      output->Flatten(count);
    }
    return;
  }
  const auto& valid = FlatVector::Validity(*from);
  if (to.GetType().id() == LogicalTypeId::STRUCT) {
    const auto& inputs = duckdb::StructVector::GetEntries(*from);
    for (const auto& [child, output] :
         std::views::zip(children, duckdb::StructVector::GetEntries(to))) {
      child.Apply(child.source ? inputs[*child.source].get() : nullptr, *output, count);
      output->Flatten(count);
    }
  } else {
    const size_t elements = ListVector::GetListSize(*from);
    ListVector::Reserve(to, elements);
    children[0].Apply(&ListVector::GetEntry(*from), ListVector::GetEntry(to), elements);
    ListVector::GetEntry(to).Flatten(elements);
    ListVector::SetListSize(to, elements);
    std::copy_n(FlatVector::GetData<duckdb::list_entry_t>(*from), count,
                FlatVector::GetData<duckdb::list_entry_t>(to));
  }
  for (size_t i = 0; i < count && !valid.AllValid(); ++i) {
    if (!valid.RowIsValid(i)) FlatVector::SetNull(to, i, true);
  }
}

ColumnMapper::ColumnMapper(duckdb::ParquetReader& reader, const Table& table, const DataFile& file)
    : reader_(reader), table_(table), file_(file) {
  has_ids_ = std::ranges::any_of(reader.root_schema->children,
                                 [&](const auto& column) { return StoredId(column).has_value(); });
}

std::optional<FieldId> ColumnMapper::StoredId(const ParquetColumnSchema& column) const {
  // The id of a list or map is on the group around what the reader keeps of it.
  const auto index =
      column.parent_schema_index.IsValid() ? column.parent_schema_index : column.schema_index;
  if (!index.IsValid()) return std::nullopt;
  const auto& element = reader_.GetFileMetadata()->schema[index.GetIndex()];
  return element.__isset.field_id ? std::optional(element.field_id) : std::nullopt;
}

Mapping ColumnMapper::Map(const Field& column) {
  return MapField(column, reader_.root_schema->children, table_.name_mapping());
}

ColumnMapper::Columns::iterator ColumnMapper::Find(const Field& field, Columns& columns,
                                                   const NameMapping& names) const {
  if (field.stored.is_found_by_name) {
    const auto exact = std::ranges::find(columns, field.stored_name(), &ParquetColumnSchema::name);
    if (exact != columns.end()) return exact;
    return std::ranges::find_if(columns, [&](const ParquetColumnSchema& column) {
      return EqualsIgnoreCase(column.name, field.stored_name());
    });
  }
  if (!has_ids_ && table_.name_mapping().empty()) {
    throw Corrupt("the file has no field ids, and the table has no name mapping")
        .Hint("set the table property '{}'", property::kNameMapping);
  }
  const auto mapped = has_ids_ ? names.end() : std::ranges::find(names, field.id, &MappedField::id);
  return std::ranges::find_if(columns, [&](const ParquetColumnSchema& column) {
    return has_ids_ ? StoredId(column) == field.id
                    : mapped != names.end() && std::ranges::contains(mapped->names, column.name);
  });
}

Mapping ColumnMapper::MapField(const Field& field, Columns& columns, const NameMapping& names) {
  const auto found = Find(field, columns, names);
  if (found == columns.end() || field.type.id == TypeId::kUnknown)
    return {.constant = Absent(field)};
  return MapColumn(field, columns, found - columns.begin(), NamesBelow(names, field.id));
}

Mapping ColumnMapper::MapColumn(const Field& field, Columns& columns, size_t index,
                                const NameMapping& names) {
  ParquetColumnSchema& column = columns[index];
  const auto& wanted = field.type.fields;
  // Arrow gives no type to a column in which it has seen only nulls.
  if (field.type.is_nested() && column.type.id() == LogicalTypeId::SQLNULL)
    return {.constant = duckdb::Value(DuckType(field.type))};
  if ((field.type.is_nested() || column.type.IsNested()) &&
      column.type.id() != DuckType(field.type).id()) {
    throw Corrupt("column \"{}\" is stored as {}, not as {}", field.name, column.type.ToString(),
                  ToString(field.type));
  }
  Mapping mapping{index};
  if (field.type.id == TypeId::kStruct) {
    for (const Field& child : wanted)
      mapping.children.push_back(MapField(child, column.children, names));
    column.type = StructOf(column);
  } else if (field.type.id == TypeId::kList) {
    mapping.children = {MapElement(wanted[0], column, NamesBelow(names, wanted[0].id))};
    column.type = LogicalType::LIST(column.children[0].type);
  } else if (field.type.id == TypeId::kMap) {
    ParquetColumnSchema& entry = column.children[0];
    mapping.children = {{0}};
    for (const size_t i : {0, 1}) {
      mapping.children[0].children.push_back(
          MapColumn(wanted[i], entry.children, i, NamesBelow(names, wanted[i].id)));
    }
    column.type = LogicalType::MAP(entry.children[0].type, entry.children[1].type);
    entry.type = duckdb::ListType::GetChildType(column.type);
  } else if (DecodesAs(column, field.type)) {
    column.type = DuckType(field.type);
  }
  return mapping;
}

// In an old list, a repeated group of one of these names is itself the element. If it has one
// field, the reader takes that field for the element.
Mapping ColumnMapper::MapElement(const Field& element, ParquetColumnSchema& list,
                                 const NameMapping& names) {
  const auto& stored = reader_.GetFileMetadata()->schema;
  const size_t index = list.schema_index.GetIndex();
  if (element.type.id != TypeId::kStruct || stored[index].num_children != 1 ||
      (stored[index].name != "array" && !stored[index].name.ends_with("_tuple")))
    return MapColumn(element, list.children, 0, names);
  list.children[0].name = stored[index + 1].name;
  Mapping mapping{.source = 0, .wraps = true};
  for (const Field& child : element.type.fields)
    mapping.children.push_back(MapField(child, list.children, names));
  return mapping;
}

duckdb::Value ColumnMapper::Absent(const Field& field) const {
  for (const auto& [partition, value] :
       std::views::zip(table_.Spec(file_.spec_id).fields, file_.partition)) {
    if (partition.source == field.id && partition.transform.kind == Transform::kIdentity) {
      return DuckValue(partition.source_type, value).DefaultCastAs(DuckType(field.type));
    }
  }
  return DuckValue(field.type, field.initial_default);
}

}  // namespace tarn
