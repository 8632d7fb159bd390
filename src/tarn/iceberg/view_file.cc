#include "tarn/iceberg/view_file.h"

#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/iceberg/metadata_json.h"

namespace tarn::iceberg {
namespace {

ViewMetadata ParseView(const Json& json) {
  if (json.at("format-version") != 1)
    throw Unsupported("view format version {} is not supported", json["format-version"].dump());
  ViewMetadata view{
      .uuid = json.at("view-uuid"),
      .location = json.at("location"),
      .current_version = json.at("current-version-id"),
      .properties = ParseProperties(Items(json, "properties")),
      .extras = ExtrasOf(json, {"view-uuid", "format-version", "location", "current-version-id",
                                "properties", "schemas", "versions", "version-log"})};
  for (const Json& schema : json.at("schemas"))
    view.schemas[schema.value("schema-id", 0)] = ParseSchema(schema);
  for (const Json& version : json.at("versions"))
    view.versions[version.at("version-id")] = ParseViewVersion(version);
  for (const Json& entry : Items(json, "version-log"))
    view.log.push_back({entry.at("timestamp-ms"), entry.at("version-id")});
  if (!view.versions.contains(view.current_version) ||
      !view.schemas.contains(view.versions[view.current_version].schema_id))
    throw Corrupt("the view's current version, or its schema, is missing");
  return view;
}

}  // namespace

ViewVersion ParseViewVersion(const Json& json) {
  ViewVersion version{
      .id = json.at("version-id"),
      .timestamp_ms = json.at("timestamp-ms"),
      .schema_id = json.at("schema-id"),
      .summary = ParseProperties(Items(json, "summary")),
      .default_catalog = Optional<std::string>(json, "default-catalog"),
      .default_namespace = Items(json, "default-namespace").get<std::vector<std::string>>()};
  for (const Json& form : json.at("representations")) {
    version.representations.push_back(
        form.at("type") == "sql"
            ? ViewRepresentation{form.at("dialect"), form.at("sql"), form.dump()}
            : ViewRepresentation{.json = form.dump()});
  }
  return version;
}

ViewMetadata ReadView(ObjectStore& store, const std::string& file) {
  return Reading(file, [&] {
    const std::string bytes = store.Get(file);
    return ParseView(ParseJson(IsGzip(bytes) ? Gunzip(bytes) : bytes));
  });
}

std::string ToJsonText(const ViewMetadata& view) {
  Json json = {{"view-uuid", view.uuid},        {"format-version", 1},
               {"location", view.location},     {"current-version-id", view.current_version},
               {"properties", view.properties}, {"version-log", Json::array()}};
  for (const auto& [id, schema] : view.schemas) json["schemas"].push_back(ToJson(schema));
  for (const auto& [id, version] : view.versions) {
    Json member = {{"version-id", id},
                   {"timestamp-ms", version.timestamp_ms},
                   {"schema-id", version.schema_id},
                   {"summary", version.summary},
                   {"default-namespace", version.default_namespace},
                   {"representations", Json::array()}};
    SetIfPresent(member, "default-catalog", version.default_catalog);
    for (const ViewRepresentation& form : version.representations)
      member["representations"].push_back(Json::parse(form.json));
    json["versions"].push_back(std::move(member));
  }
  for (const auto& entry : view.log)
    json["version-log"].push_back(
        {{"timestamp-ms", entry.timestamp_ms}, {"version-id", entry.version}});
  return WithExtras(std::move(json), view.extras).dump();
}

}  // namespace tarn::iceberg
