#include "tarn/iceberg/view.h"

#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::iceberg {
namespace {

constexpr std::string_view kDialect = "tarn";

Json Parse(std::string_view text) {
  Json json = ParseJson(IsGzip(text) ? Gunzip(text) : text);
  if (json.at("format-version") != 1)
    throw Unsupported("view format version {} is not supported", json["format-version"].dump());
  return json;
}

const Json& WithId(const Json& items, const char* key, const Json& id) {
  for (const Json& item : items) {
    if (item.at(key) == id) return item;
  }
  throw Corrupt("the view has no {} {}", key, id.dump());
}

int NextId(const Json& items, const char* key, int first) {
  for (const Json& item : items) first = std::max(first, item.at(key).get<int>() + 1);
  return first;
}

}  // namespace

View ParseView(std::string_view text) {
  const Json json = Parse(text);
  const Json& version = WithId(json.at("versions"), "version-id", json.at("current-version-id"));
  View view{
      .default_namespace =
          Join(Items(version, "default-namespace").get<std::vector<std::string>>(), "."),
      .columns =
          ParseSchema(WithId(json.at("schemas"), "schema-id", version.at("schema-id"))).fields,
      .properties = Optional<Properties>(json, "properties").value_or(Properties())};
  for (const Json& form : version.at("representations")) {
    if (form.at("type") == "sql" && (view.sql.empty() || form.at("dialect") == kDialect))
      view.sql = form.at("sql");
  }
  if (view.sql.empty()) throw Unsupported("the view has no SQL representation");
  return view;
}

std::string ViewJson(const View& view, std::string_view previous, const std::string& uuid,
                     const std::string& location, int64_t now_ms) {
  Json json = {{"view-uuid", uuid},
               {"format-version", 1},
               {"location", location},
               {"properties", Json::object()}};
  if (!previous.empty()) json = Parse(previous);
  Schema schema{NextId(json["schemas"], "schema-id", 0), view.columns};
  FieldId last_id = 0;
  AssignFieldIds(schema.fields, last_id);
  const int id = NextId(json["versions"], "version-id", 1);
  json["schemas"].push_back(ToJson(schema));
  json["versions"].push_back(
      {{"version-id", id},
       {"timestamp-ms", now_ms},
       {"schema-id", schema.id},
       {"summary", {{"engine-name", "tarn"}}},
       {"default-namespace", Split(view.default_namespace, '.')},
       {"representations", {{{"type", "sql"}, {"sql", view.sql}, {"dialect", kDialect}}}}});
  json["version-log"].push_back({{"timestamp-ms", now_ms}, {"version-id", id}});
  json["current-version-id"] = id;
  for (const auto& [key, value] : view.properties) json["properties"][key] = value;
  return json.dump();
}

}  // namespace tarn::iceberg
