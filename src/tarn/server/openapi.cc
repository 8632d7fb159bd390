#include "tarn/server/openapi.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::server {
namespace {

bool IsOptional(const Json& shape) {
  return shape.is_string() ? shape.get<std::string>().ends_with('?') : shape.contains("?");
}

std::string TypeOf(const Json& shape) {
  return shape.is_string() ? Split(shape.get<std::string>(), '?')[0] : shape.type_name();
}

Json SchemaOf(const Json& shape, bool is_request) {
  if (TypeOf(shape) == "any") return Json::object();
  Json schema = {
      {"type", IsOptional(shape) ? Json::array({TypeOf(shape), "null"}) : Json(TypeOf(shape))}};
  if (shape.is_array()) schema["items"] = SchemaOf(shape[0], is_request);
  if (!shape.is_object()) return schema;
  for (const auto& [name, member] : shape.items()) {
    if (name == "?") continue;
    schema["properties"][name] = SchemaOf(member, is_request);
    if (!IsOptional(member) && !(is_request && member.is_array()))
      schema["required"].push_back(name);
  }
  return schema;
}

Json ContentOf(const char* shape, bool is_request) {
  return {
      {"application/json",
       {{"schema", SchemaOf(shape != nullptr ? Json::parse(shape) : Json("object"), is_request)}}}};
}

Json OperationOf(const Route& route) {
  constexpr const char* kApiError =
      R"({"Error": {"Kind": "string", "Message": "string", "Hint": "string?",
      "Problems": [{"Field": "string", "Message": "string"}]}})";
  constexpr const char* kIcebergError =
      R"({"error": {"message": "string", "type": "string", "code": "integer"}})";
  Json operation = {{"summary", route.summary},
                    {"x-tarn-rule", route.rule.text},
                    {"tags", {route.is_iceberg() ? "Iceberg REST" : "Tarn"}}};
  if (!route.rule.check) operation["security"] = Json::array();
  for (const std::string& segment : Split(route.path, '/')) {
    if (!segment.starts_with('{')) continue;
    operation["parameters"].push_back({{"name", segment.substr(1, segment.size() - 2)},
                                       {"in", "path"},
                                       {"required", true},
                                       {"schema", {{"type", "string"}}}});
  }
  for (const Json query = Json::parse(route.shapes.query != nullptr ? route.shapes.query : "{}");
       const auto& [name, shape] : query.items())
    operation["parameters"].push_back(
        {{"name", name}, {"in", "query"}, {"schema", SchemaOf(shape, true)}});
  if (route.shapes.request != nullptr || (route.is_iceberg() && route.method == "POST"))
    operation["requestBody"]["content"] = ContentOf(route.shapes.request, true);
  if (route.shapes.body == Shapes::kBytes)
    operation["requestBody"]["content"]["application/octet-stream"]["schema"] = {
        {"type", "string"}, {"format", "binary"}};
  Json& success = operation["responses"][std::to_string(route.status)] = {{"description", "Done"}};
  if (route.status != 204) success["content"] = ContentOf(route.shapes.reply, false);
  operation["responses"]["default"] = {
      {"description", "Refused or failed"},
      {"content", ContentOf(route.is_iceberg() ? kIcebergError : kApiError, false)}};
  return operation;
}

}  // namespace

Json OpenApiDocument(const Routes& routes) {
  Json document = Json::parse(R"({
    "openapi": "3.1.0",
    "info": {"title": "Tarn", "description": "Bodies under /iceberg are those of the Iceberg REST specification."},
    "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "security": [{"token": []}]})");
  document["info"]["version"] = TARN_VERSION;
  for (const Route& route : routes)
    document["paths"][route.path][Lower(route.method)] = OperationOf(route);
  return document;
}

void CheckShape(const Json& value, const Json& shape, const std::string& name) {
  if (value.is_null() && (IsOptional(shape) || shape.is_array())) return;
  if (value.is_null()) throw Invalid("{} is missing", name);
  const std::string type = TypeOf(shape);
  if (type != "any" && type != value.type_name() &&
      !(type == "integer" && value.is_number_integer()))
    throw Invalid("{} must be of the type {}, not {}", name, type, value.type_name());
  if (shape.is_array()) {
    for (const Json& element : value) CheckShape(element, shape[0], "an element of " + name);
  }
  if (!shape.is_object()) return;
  std::vector<std::string> known;
  for (const auto& member : shape.items()) known.push_back(member.key());
  for (const auto& member : value.items()) {
    if (!shape.contains(member.key()))
      throw Invalid("{} has the unknown field \"{}\"", name, member.key())
          .Hint("its fields are {}", Join(known, ", "));
  }
  for (const std::string& key : known) CheckShape(value.value(key, Json()), shape[key], key);
}

}  // namespace tarn::server
