#include "tarn/delta/schema_string.h"

#include <algorithm>
#include <unordered_set>

#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::delta {
namespace {

constexpr const char* kIdKey = "delta.columnMapping.id";
constexpr const char* kPhysicalNameKey = "delta.columnMapping.physicalName";
constexpr const char* kNestedIdsKey = "delta.columnMapping.nested.ids";

struct Primitive {
  std::string_view name;
  TypeId id;
  int width = 0;
};

constexpr Primitive kPrimitives[] = {{"boolean", TypeId::kBoolean},
                                     {"byte", TypeId::kInt, 8},
                                     {"short", TypeId::kInt, 16},
                                     {"integer", TypeId::kInt},
                                     {"long", TypeId::kLong},
                                     {"float", TypeId::kFloat},
                                     {"double", TypeId::kDouble},
                                     {"date", TypeId::kDate},
                                     {"timestamp", TypeId::kTimestampTz},
                                     {"timestamp_ntz", TypeId::kTimestamp},
                                     {"string", TypeId::kString},
                                     {"binary", TypeId::kBinary},
                                     {"void", TypeId::kUnknown}};

Type ParsePrimitive(const std::string& name) {
  if (const auto* found = std::ranges::find(kPrimitives, name, &Primitive::name);
      found != std::end(kPrimitives))
    return {found->id, found->width};
  if (name.starts_with("varchar(") || name.starts_with("char(")) return {TypeId::kString};
  if (name == "decimal") return Type::Decimal(10, 0);
  if (name.starts_with("decimal(") && name.ends_with(')')) {
    const auto parts = Split(name.substr(8, name.size() - 9), ',');
    const auto precision = ParseNumber<int>(Trim(parts.at(0)));
    const auto scale = ParseNumber<int>(Trim(parts.at(1)));
    if (precision && scale) return Type::Decimal(*precision, *scale);
  }
  return {.id = TypeId::kForeign, .foreign_name = name};
}

class SchemaParser {
 public:
  explicit SchemaParser(Mapping mapping) : mapping_(mapping) {}

  AnnotatedSchema Parse(const std::string& text) {
    result_.schema.fields = Members(ParseJson(text), {});
    result_.schema.id = static_cast<int>(Crc32(text) >> 1);
    return std::move(result_);
  }

 private:
  FieldId MakeUpId(const FieldPath& path) {
    auto id = static_cast<FieldId>(kFirstMadeUpId + Crc32(Join(path, "\n")) % (1U << 30));
    while (!made_up_.insert(id).second) ++id;
    return id;
  }

  void Identify(Field& field, const FieldPath& path, const Json& id) {
    field.stored.has_id = mapping_ != Mapping::kNone && id.is_number_integer();
    field.stored.is_found_by_name = mapping_ != Mapping::kId;
    field.id = field.stored.has_id ? id.get<FieldId>() : MakeUpId(path);
  }

  std::vector<Field> Members(const Json& type, const FieldPath& parent) {
    std::vector<Field> fields;
    for (const Json& json : type.at("fields")) {
      Field& field = fields.emplace_back(
          Field{.name = json.at("name"), .required = !json.value("nullable", true)});
      Json notes = json.value("metadata", Json::object());
      const auto take = [&](const char* key) {
        Json value = notes.is_object() ? notes.value(key, Json()) : Json();
        if (!value.is_null()) notes.erase(key);
        return value;
      };
      if (const Json comment = take("comment"); comment.is_string()) field.doc = comment;
      const Json id = take(kIdKey);
      const Json physical = take(kPhysicalNameKey);
      if (mapping_ != Mapping::kNone && (!id.is_number_integer() || !physical.is_string()))
        throw Corrupt("column \"{}\" lacks its id or physical name", field.name);
      field.stored.name = mapping_ == Mapping::kNone ? field.name : physical.get<std::string>();
      FieldPath path = parent;
      path.push_back(field.stored.name);
      Identify(field, path, id);
      field.type = ParseType(json.at("type"), path, field.stored.name, take(kNestedIdsKey));
      if (!notes.empty()) result_.annotations[path] = std::move(notes);
    }
    return fields;
  }

  // `key` is what the type's owner goes by among `nested_ids`.
  Type ParseType(const Json& json, const FieldPath& path, const std::string& key,
                 const Json& nested_ids) {
    if (json.is_string()) return ParsePrimitive(json);
    const std::string kind = json.at("type");
    if (kind == "struct") return Type::Struct(Members(json, path));
    if (kind == "udt") return ParseType(json.at("sqlType"), path, key, nested_ids);
    const auto part = [&](const char* name, const char* type, bool required) {
      Field field{.name = name, .required = required};
      FieldPath inner = path;
      inner.emplace_back(name);
      const std::string inner_key = key + "." + name;
      Identify(field, inner, nested_ids.is_object() ? nested_ids.value(inner_key, Json()) : Json());
      field.type = ParseType(json.at(type), inner, inner_key, nested_ids);
      return field;
    };
    if (kind == "array")
      return {.id = TypeId::kList,
              .fields = {part("element", "elementType", !json.value("containsNull", true))}};
    if (kind != "map") return {.id = TypeId::kForeign, .foreign_name = kind};
    return {.id = TypeId::kMap,
            .fields = {part("key", "keyType", true),
                       part("value", "valueType", !json.value("valueContainsNull", true))}};
  }

  Mapping mapping_;
  AnnotatedSchema result_;
  std::unordered_set<FieldId> made_up_;
};

struct SchemaPrinter {
  Json Struct(std::span<const Field> fields, const FieldPath& parent) const {
    Json members = Json::array();
    for (const Field& field : fields) {
      FieldPath path = parent;
      path.push_back(field.stored_name());
      Json notes = annotations.contains(path) ? annotations.at(path) : Json::object();
      Json nested_ids;
      Json type;
      try {
        type = TypeJson(field.type, path, field.stored_name(), nested_ids);
      } catch (const Error& error) {
        throw error.In(fmt::format("column \"{}\"", field.name));
      }
      if (!field.doc.empty()) notes["comment"] = field.doc;
      if (mapping != Mapping::kNone) {
        notes.update({{kIdKey, field.id}, {kPhysicalNameKey, field.stored_name()}});
        if (!nested_ids.is_null()) notes[kNestedIdsKey] = std::move(nested_ids);
      }
      members.push_back({{"name", field.name},
                         {"type", std::move(type)},
                         {"nullable", !field.required},
                         {"metadata", std::move(notes)}});
    }
    return {{"type", "struct"}, {"fields", std::move(members)}};
  }

  Json TypeJson(const Type& type, const FieldPath& path, const std::string& key,
                Json& nested_ids) const {
    if (!type.is_nested()) return TypeName(type);
    if (type.id == TypeId::kStruct) return Struct(type.fields, path);
    const auto part = [&](const Field& field) {
      FieldPath inner = path;
      inner.push_back(field.name);
      if (field.id < kFirstMadeUpId) nested_ids[key + "." + field.name] = field.id;
      return TypeJson(field.type, inner, key + "." + field.name, nested_ids);
    };
    const Field& last = type.fields.back();
    if (type.id == TypeId::kList)
      return {{"type", "array"}, {"elementType", part(last)}, {"containsNull", !last.required}};
    return {{"type", "map"},
            {"keyType", part(type.fields[0])},
            {"valueType", part(last)},
            {"valueContainsNull", !last.required}};
  }

  const Annotations& annotations;
  Mapping mapping;
};

}  // namespace

AnnotatedSchema ParseSchemaString(const std::string& text, Mapping mapping) {
  return Reading("the table's schema", [&] { return SchemaParser(mapping).Parse(text); });
}

std::string ToSchemaString(const Schema& schema, const Annotations& annotations, Mapping mapping) {
  return SchemaPrinter{annotations, mapping}.Struct(schema.fields, {}).dump();
}

std::string TypeName(const Type& type) {
  if (type.id == TypeId::kDecimal) return ToString(type);
  for (const Primitive& each : kPrimitives) {
    if (each.id == type.id && each.width == type.width) return std::string(each.name);
  }
  throw Unsupported("Delta has no type {}", ToString(type))
      .Hint("use {}, or an Iceberg table", type.is_timestamp()         ? "microseconds"
                                           : type.id == TypeId::kFixed ? "binary"
                                                                       : "string");
}

FieldPath PhysicalPath(const Schema& schema, FieldId field) {
  FieldPath path;
  for (const Field* each : schema.Ancestry(field)) path.push_back(each->stored_name());
  return path;
}

const Field* FindPhysical(const Schema& schema, std::span<const std::string> path) {
  const Field* field = nullptr;
  for (const std::string& name : path) {
    const std::vector<Field>& fields = field == nullptr ? schema.fields : field->type.fields;
    const auto found = std::ranges::find(fields, name, &Field::stored_name);
    if (found == fields.end()) return nullptr;
    field = &*found;
  }
  return field;
}

}  // namespace tarn::delta
