#include "tarn/iceberg/schema_json.h"

#include <cmath>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/metadata.h"
#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

std::string PrimitiveName(const Type& type) {
  if (type.id == TypeId::kLong) return "long";
  if (type.id == TypeId::kFixed) return fmt::format("fixed[{}]", type.width);
  if (type.id == TypeId::kDecimal) return fmt::format("decimal({}, {})", type.width, type.scale);
  return ToString(type);
}

Type ParsePrimitive(const std::string& name) {
  const size_t open = name.find_first_of("([");
  const auto arguments = Split(name.substr(open + 1, name.size() - open - 2), ',');
  const int first = ParseNumber<int>(Trim(arguments.front())).value_or(-1);
  const int last = ParseNumber<int>(Trim(arguments.back())).value_or(-1);
  if (name.starts_with("fixed") && first > 0) return {TypeId::kFixed, first};
  if (name.starts_with("decimal") && first > 0 && first <= kMaxDecimalPrecision && last >= 0 &&
      last <= first) {
    return Type::Decimal(first, last);
  }
  for (int id = 0; id <= static_cast<int>(TypeId::kUnknown); ++id) {
    if (Type type{static_cast<TypeId>(id)}; PrimitiveName(type) == name) return type;
  }
  return {.id = TypeId::kForeign, .foreign_name = name};
}

// A struct's value may stop short: the fields after it take their own defaults.
Value ParseValue(const Type& type, const Json& json) {
  if (json.is_null()) return {};
  Values parts;
  if (type.id == TypeId::kStruct) {
    if (json.empty()) return parts;
    for (const Field& field : type.fields) {
      parts.push_back(ParseValue(field.type, json.value(std::to_string(field.id), Json())));
    }
  } else if (type.id == TypeId::kList) {
    for (const Json& element : json) parts.push_back(ParseValue(type.fields[0].type, element));
  } else if (type.id == TypeId::kMap) {
    for (size_t i = 0; i < json.at("keys").size(); ++i) {
      parts.push_back(ParseValue(type.fields[0].type, json["keys"][i]));
      parts.push_back(ParseValue(type.fields[1].type, json.at("values").at(i)));
    }
  } else {
    auto value = FromText(type, json.is_string() ? json.get<std::string>() : json.dump());
    if (!value) throw Corrupt("the default {} is no value of type {}", json.dump(), ToString(type));
    return *std::move(value);
  }
  return parts;
}

Json FieldsJson(const std::vector<Field>& fields);

Json TypeJson(const Type& type) {
  if (!type.is_nested()) return PrimitiveName(type);
  if (type.id == TypeId::kStruct) return {{"type", "struct"}, {"fields", FieldsJson(type.fields)}};
  Json json = {{"type", type.id == TypeId::kList ? "list" : "map"}};
  for (const Field& field : type.fields) {
    json[field.name] = TypeJson(field.type);
    json[field.name + "-id"] = field.id;
    if (field.name != "key") json[field.name + "-required"] = field.required;
  }
  return json;
}

Json FieldsJson(const std::vector<Field>& fields) {
  Json array = Json::array();
  for (const Field& field : fields) {
    Json json = {{"id", field.id},
                 {"name", field.name},
                 {"required", field.required},
                 {"type", TypeJson(field.type)}};
    if (!field.doc.empty()) json["doc"] = field.doc;
    if (!field.initial_default.is_null())
      json["initial-default"] = ValueJson(field.type, field.initial_default);
    if (!field.write_default.is_null())
      json["write-default"] = ValueJson(field.type, field.write_default);
    array.push_back(std::move(json));
  }
  return array;
}

Type ParseType(const Json& json) {
  if (json.is_string()) return ParsePrimitive(json);
  const std::string kind = json.value("type", "struct");
  if (kind == "list" || kind == "map") {
    Type type = kind == "list" ? Type::List({}) : Type::Map({}, {});
    for (Field& field : type.fields) {
      field.id = json.at(field.name + "-id");
      field.type = ParseType(json.at(field.name));
      field.required = json.value(field.name + "-required", field.required);
    }
    return type;
  }
  Type type = Type::Struct({});
  for (const Json& member : json.at("fields")) {
    Field field{member.at("id"), member.at("name"), ParseType(member.at("type")),
                member.at("required"), Optional<std::string>(member, "doc").value_or("")};
    field.initial_default = ParseValue(field.type, member.value("initial-default", Json()));
    field.write_default = ParseValue(field.type, member.value("write-default", Json()));
    type.fields.push_back(std::move(field));
  }
  return type;
}

// A transform of several columns is one that Tarn does not know.
std::pair<FieldId, Transform> ParseSource(const Json& json) {
  const auto name = json.at("transform").get<std::string>();
  const Json& sources = Items(json, "source-ids");
  if (sources.size() > 1)
    return {sources[0], {Transform::kForeign, 0, name + " of several columns"}};
  return {sources.empty() ? json.at("source-id") : sources[0], Transform::Parse(name)};
}

NameMapping ParseNameMapping(const Json& json) {
  NameMapping mapping;
  for (const Json& field : json) {
    mapping.push_back({Optional<FieldId>(field, "field-id"),
                       Items(field, "names").get<std::vector<std::string>>(),
                       ParseNameMapping(Items(field, "fields"))});
  }
  return mapping;
}

}  // namespace

const Json& Items(const Json& object, std::string_view key) {
  static const Json kNone = Json::array();
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? kNone : *found;
}

Json ParseJson(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (in_string) continue;
    depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
    if (depth > 500) throw Corrupt("the JSON is nested too deeply");
  }
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Corrupt("this is not valid JSON");
  return json;
}

Json ValueJson(const Type& type, const Value& value) {
  if (value.is_null()) return nullptr;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (type.id == TypeId::kInt || type.id == TypeId::kLong) return value.as<int64_t>();
  if (type.is_floating()) {
    if (!std::isfinite(value.as<double>())) throw Invalid("a default must be a finite number");
    return value.as<double>();
  }
  if (!type.is_nested()) return ToText(type, value);
  Json json = type.id == TypeId::kList ? Json::array() : Json::object();
  if (type.id == TypeId::kMap) json = {{"keys", Json::array()}, {"values", Json::array()}};
  for (size_t i = 0; const Value& part : value.as<Values>()) {
    const Field& field = type.fields[i++ % type.fields.size()];
    if (type.id == TypeId::kList) json.push_back(ValueJson(field.type, part));
    if (type.id == TypeId::kMap) json[field.name + "s"].push_back(ValueJson(field.type, part));
    if (type.id == TypeId::kStruct && !part.is_null())
      json[std::to_string(field.id)] = ValueJson(field.type, part);
  }
  return json;
}

Json ToJson(const Schema& schema) {
  Json json = {{"type", "struct"}, {"schema-id", schema.id}, {"fields", FieldsJson(schema.fields)}};
  if (!schema.identifier_ids.empty()) json["identifier-field-ids"] = schema.identifier_ids;
  return json;
}

Schema ParseSchema(const Json& json) {
  return {json.value("schema-id", 0), ParseType(json).fields,
          Items(json, "identifier-field-ids").get<std::vector<FieldId>>()};
}

Json ToJson(const PartitionSpec& spec) {
  Json fields = Json::array();
  for (const PartitionField& field : spec.fields) {
    fields.push_back({{"source-id", field.source},
                      {"field-id", field.id},
                      {"name", field.name},
                      {"transform", field.transform.Name()}});
  }
  return fields;
}

PartitionSpec ParseSpec(int id, const Json& fields) {
  PartitionSpec spec{id};
  for (FieldId next = kFirstPartitionFieldId; const Json& field : fields) {
    auto [source, transform] = ParseSource(field);
    spec.fields.push_back(
        {source, field.value("field-id", next++), field.at("name"), std::move(transform)});
  }
  return spec;
}

Json ToJson(const SortOrder& order) {
  Json fields = Json::array();
  for (const SortField& field : order.fields) {
    fields.push_back({{"source-id", field.source},
                      {"transform", field.transform.Name()},
                      {"direction", field.descending ? "desc" : "asc"},
                      {"null-order", field.nulls_first ? "nulls-first" : "nulls-last"}});
  }
  return {{"order-id", order.id}, {"fields", std::move(fields)}};
}

SortOrder ParseSortOrder(const Json& json) {
  SortOrder order{json.at("order-id")};
  for (const Json& field : json.at("fields")) {
    auto [source, transform] = ParseSource(field);
    order.fields.push_back({source, std::move(transform), field.at("direction") == "desc",
                            field.at("null-order") == "nulls-first"});
  }
  return order;
}

Json ToJson(const NameMapping& mapping) {
  Json array = Json::array();
  for (const MappedField& field : mapping) {
    array.push_back({{"names", field.names}});
    SetIfPresent(array.back(), "field-id", field.id);
    if (!field.fields.empty()) array.back()["fields"] = ToJson(field.fields);
  }
  return array;
}

NameMapping MappingOf(const Properties& properties) {
  return Reading(property::kNameMapping, [&] {
    return ParseNameMapping(ParseJson(GetText(properties, property::kNameMapping, "[]")));
  });
}

}  // namespace tarn::iceberg
