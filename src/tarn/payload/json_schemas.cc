// The types that a JSON Schema, or Kafka Connect's schema, declares.

#include <nlohmann/json.hpp>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/payload/json_reader.h"

namespace tarn::payload {

namespace {

using Declared = nlohmann::ordered_json;

// Copying a value recurses, so depth has to be limited while it is parsed.
Declared ParseDeclared(std::string_view text) {
  return Declared::parse(text, [](int depth, Declared::parse_event_t, const Declared&) {
    if (depth > 4 * kDeepest) throw Corrupt("it is nested too deeply");
    return true;
  });
}

// What a schema leaves open has the unknown type, and is inferred from the records.
class JsonSchemaTypes {
 public:
  explicit JsonSchemaTypes(const kafka::RegisteredSchema& schema) {
    for (const auto& [name, text] : schema.references) documents_[name] = ParseDeclared(text);
    documents_[""] = ParseDeclared(schema.text);
  }

  Type Root() { return TypeOf(documents_[""], ""); }

 private:
  Type TypeOf(const Declared& schema, const std::string& document) {
    if (!schema.is_object()) return {};
    // A recursive part is kept as JSON text.
    if (std::ranges::contains(open_, &schema)) return {TypeId::kString};
    budget_.Spend(static_cast<int>(open_.size() / 2));
    open_.push_back(&schema);
    Type type =
        schema.contains("$ref") ? Referred(schema["$ref"], document) : Own(schema, document);
    open_.pop_back();
    return type;
  }

  Type Referred(const std::string& reference, std::string document) {
    const size_t mark = std::min(reference.find('#'), reference.size());
    if (mark > 0) document = reference.substr(0, mark);
    const std::string path =
        PercentDecode(reference.substr(std::min(mark + 1, reference.size())), false);
    if (!documents_.contains(document) || (!path.empty() && path[0] != '/')) return {};
    const Declared::json_pointer pointer(path);
    return documents_[document].contains(pointer) ? TypeOf(documents_[document][pointer], document)
                                                  : Type();
  }

  Type Own(const Declared& schema, const std::string& document) {
    for (const char* key : {"oneOf", "anyOf"}) {
      if (!schema.contains(key) || schema.contains("properties")) continue;
      std::vector<const Declared*> choices;
      for (const Declared& choice : schema[key]) {
        if (!choice.is_object() || choice.value("type", Declared()) != "null")
          choices.push_back(&choice);
      }
      return choices.size() == 1 ? TypeOf(*choices[0], document) : Type{TypeId::kString};
    }
    std::vector<std::string> kinds;
    for (const Declared& kind : schema.value("type", Declared())) {
      if (kind != "null") kinds.push_back(kind);
    }
    if (kinds.size() > 1) return {TypeId::kString};
    const std::string kind = kinds.empty() ? "object" : kinds[0];
    if (kind == "array")
      return Type::List(schema.contains("items") ? TypeOf(schema["items"], document) : Type());
    if (kind == "object") return Object(schema, document);
    if (kind != "string")
      return {kind == "integer"  ? TypeId::kLong
              : kind == "number" ? TypeId::kDouble
                                 : TypeId::kBoolean};
    const Declared format = schema.value("format", Declared());
    return {format == "date-time" ? TypeId::kTimestampTz
            : format == "date"    ? TypeId::kDate
                                  : TypeId::kString};
  }

  Type Object(const Declared& schema, const std::string& document) {
    Type type{TypeId::kStruct};
    if (schema.contains("properties")) {
      for (const auto& [name, member] : schema["properties"].items())
        type.fields.push_back({.name = name, .type = TypeOf(member, document)});
    } else if (schema.contains("additionalProperties")) {
      return Type::Map({TypeId::kString}, TypeOf(schema["additionalProperties"], document));
    }
    if (!schema.contains("allOf")) return type;
    for (const Declared& part : schema["allOf"]) {
      Type more = TypeOf(part, document);
      if (more.id != TypeId::kStruct && type.fields.empty()) return more;
      for (Field& field : more.fields) {
        if (FindByName(type.fields, field.name) == nullptr) type.fields.push_back(std::move(field));
      }
    }
    return type;
  }

  std::map<std::string, Declared> documents_;
  std::vector<const Declared*> open_;
  TypeBudget budget_;
};

Type ConnectType(const Declared& schema, JsonHints& hints, TypeBudget& budget, int depth) {
  using enum TypeId;
  budget.Spend(depth);
  const std::string kind = schema.at("type");
  const std::string name = schema.value("name", "");
  const auto inner = [&](const Declared& part, JsonHints& its) {
    return ConnectType(part, its, budget, depth + 1);
  };
  if (kind == "array") return Type::List(inner(schema.at("items"), hints.items.emplace_back()));
  // A map with other keys is written as a list of pairs, and is kept as that text.
  if (kind == "map" && schema.at("keys").at("type") == "string")
    return Type::Map({kString}, inner(schema.at("values"), hints.items.emplace_back()));
  if (kind == "struct") {
    Type type{kStruct};
    for (const Declared& field : schema.at("fields"))
      type.fields.push_back(
          {.name = field.at("field"), .type = inner(field, hints.members[field.at("field")])});
    return type;
  }
  hints.unit = TimeUnit::Named(name);
  hints.is_base64 = kind == "bytes";
  if (hints.unit) return {hints.unit->type};
  if (name == kZonedTimestamp) return {kTimestampTz};
  if (name == "org.apache.kafka.connect.data.Decimal") {
    const auto parameter = [&](const char* key) {
      return ParseNumber<int>(schema.at("parameters").value(key, ""))
          .value_or(kMaxDecimalPrecision);
    };
    const int precision = std::min(parameter("connect.decimal.precision"), kMaxDecimalPrecision);
    if (parameter("scale") >= 0 && parameter("scale") <= precision)
      return Type::Decimal(precision, parameter("scale"));
  }
  static const std::map<std::string, TypeId> kTypes = {
      {"int8", kInt},    {"int16", kInt},     {"int32", kInt},       {"int64", kLong},
      {"float", kFloat}, {"double", kDouble}, {"boolean", kBoolean}, {"bytes", kBinary}};
  return {kTypes.contains(kind) ? kTypes.at(kind) : kString};
}

}  // namespace

SchemaPtr CompileJsonSchema(const kafka::RegisteredSchema& schema) {
  const Type type = JsonSchemaTypes(schema).Root();
  return type.id == TypeId::kStruct ? MakeJsonSchema(type) : PlainJson();
}

SchemaPtr CompileConnectSchema(std::string_view json) {
  JsonHints hints;
  TypeBudget budget;
  Type type = ConnectType(ParseDeclared(json), hints, budget, 0);
  return type.id == TypeId::kStruct ? MakeJsonSchema(std::move(type), std::move(hints))
                                    : PlainJson();
}

}  // namespace tarn::payload
