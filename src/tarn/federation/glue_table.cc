#include "tarn/federation/glue_table.h"

#include "tarn/base/text.h"

namespace tarn::federation {
namespace {

constexpr size_t kLongestName = 255;  // And comment.
constexpr size_t kLongestType = 131'072;

std::string HiveType(const Type& type) {
  using enum TypeId;
  switch (type.id) {
    case kBoolean: return "boolean";
    case kInt: return "int";
    case kLong: return "bigint";
    case kFloat: return "float";
    case kDouble: return "double";
    case kDecimal: return fmt::format("decimal({},{})", type.width, type.scale);
    case kDate: return "date";
    case kFixed:
    case kBinary: return "binary";
    case kList: return fmt::format("array<{}>", HiveType(type.fields[0].type));
    case kMap:
      return fmt::format("map<{},{}>", HiveType(type.fields[0].type),
                         HiveType(type.fields[1].type));
    case kStruct: {
      std::vector<std::string> members;
      members.reserve(type.fields.size());
      for (const Field& field : type.fields)
        members.push_back(field.name + ":" + HiveType(field.type));
      return fmt::format("struct<{}>", Join(members, ","));
    }
    default: return type.is_timestamp() ? "timestamp" : "string";
  }
}

// Glue counts UTF-16 units, of which a character has up to two, and takes no control character.
std::string Fitted(std::string_view text, size_t most) {
  std::string fitted;
  for (size_t units = 0; const char c : text) {
    if (!IsUtf8Continuation(c)) units += static_cast<uint8_t>(c) >= 0xf0 ? 2 : 1;
    if (units > most) break;
    fitted += static_cast<uint8_t>(c) < 0x20 ? ' ' : c;
  }
  return fitted;
}

// What others have noted on a column stays, as far as there is room.
Json GlueColumns(const Schema& schema, const Json& old_columns, ColumnDetail detail) {
  std::map<std::string, const Json*> old;
  for (const Json& column : old_columns) old[Lower(column.value("Name", ""))] = &column;
  Json columns = Json::array();
  if (detail == ColumnDetail::kNone) return columns;
  for (const Field& field : schema.fields) {
    const bool is_full = detail == ColumnDetail::kFull;
    Json column =
        is_full && old.contains(Lower(field.name)) ? *old[Lower(field.name)] : Json::object();
    const std::string type = HiveType(field.type);
    column["Name"] = Fitted(field.name, kLongestName);
    column["Type"] = type.size() <= kLongestType ? Fitted(type, kLongestType) : "string";
    if (is_full) {
      if (!field.doc.empty()) column["Comment"] = Fitted(field.doc, kLongestName);
      column["Parameters"]["iceberg.field.id"] = std::to_string(field.id);
      column["Parameters"]["iceberg.field.optional"] = field.required ? "false" : "true";
      column["Parameters"]["iceberg.field.current"] = "true";
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

std::string MetadataFileOf(const Json& table) {
  const Json parameters = iceberg::Optional<Json>(table, "Parameters").value_or(Json::object());
  return EqualsIgnoreCase(parameters.value("table_type", ""), "iceberg")
             ? parameters.value("metadata_location", "")
             : "";
}

Json TableInput(const std::string& name, const Json& old, const iceberg::StoredMetadata& next,
                ColumnDetail detail) {
  Json input = {
      {"Name", name}, {"TableType", "EXTERNAL_TABLE"}, {"Parameters", {{"table_type", "ICEBERG"}}}};
  for (const char* kept :
       {"Description", "Owner", "LastAccessTime", "LastAnalyzedTime", "Retention",
        "StorageDescriptor", "PartitionKeys", "TableType", "Parameters"}) {
    if (old.contains(kept) && !old[kept].is_null()) input[kept] = old[kept];
  }
  if (!old.is_null()) input["Parameters"]["previous_metadata_location"] = MetadataFileOf(old);
  input["Parameters"]["metadata_location"] = next.file;
  Json& storage = input["StorageDescriptor"];
  storage["Location"] = next.metadata->location;
  storage["Columns"] =
      GlueColumns(next.metadata->schema(), iceberg::Items(storage, "Columns"), detail);
  return input;
}

}  // namespace tarn::federation
