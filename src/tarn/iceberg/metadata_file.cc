#include "tarn/iceberg/metadata_file.h"

#include <algorithm>
#include <map>

#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/metadata_json.h"
#include "tarn/storage/location.h"

namespace tarn::iceberg {
namespace {

// Version 1 may have a single schema and spec instead of lists.
void ParseLayout(const Json& json, TableMetadata& table) {
  const bool has_schemas = json.contains("schemas");
  for (const Json& member : has_schemas ? json["schemas"] : Json::array({json.at("schema")})) {
    auto schema = std::make_shared<Schema>(ParseSchema(member));
    table.schemas[schema->id] = schema;
  }
  table.current_schema_id =
      has_schemas ? json.at("current-schema-id").get<int>() : table.schemas.begin()->first;
  for (const Json& spec : Items(json, "partition-specs")) {
    table.specs[spec.at("spec-id")] = ParseSpec(spec.at("spec-id"), spec.at("fields"));
  }
  if (table.specs.empty()) table.specs[0] = ParseSpec(0, json.at("partition-spec"));
  table.default_spec_id = Optional<int>(json, "default-spec-id").value_or(0);
  table.last_partition_id =
      Optional<FieldId>(json, "last-partition-id").value_or(table.last_partition_id);
  for (const auto& [id, spec] : table.specs) {
    for (const PartitionField& field : spec.fields)
      table.last_partition_id = std::max(table.last_partition_id, field.id);
  }
  for (const Json& order : Items(json, "sort-orders"))
    table.sort_orders[order.at("order-id")] = ParseSortOrder(order);
  table.default_sort_order_id = Optional<int>(json, "default-sort-order-id").value_or(0);
  if (table.default_sort_order_id == 0) table.sort_orders.try_emplace(0);
  if (!table.schemas.contains(table.current_schema_id) ||
      !table.specs.contains(table.default_spec_id) ||
      !table.sort_orders.contains(table.default_sort_order_id)) {
    throw Corrupt("the current schema, partition spec or sort order is missing");
  }
  table.BindSpecs();
}

void ParseHistory(const Json& json, TableMetadata& table) {
  for (const Json& snapshot : Items(json, "snapshots")) {
    table.snapshots.push_back(std::make_shared<Snapshot>(ParseSnapshot(snapshot)));
  }
  for (const auto& [name, ref] : Items(json, "refs").items()) {
    table.refs[name] = ParseRef(ref);
  }
  if (const auto current = Optional<SnapshotId>(json, "current-snapshot-id").value_or(-1);
      current != -1) {
    table.refs[std::string(kMainBranch)].snapshot = current;
  }
  for (const auto& [name, ref] : table.refs) {
    if (table.FindSnapshot(ref.snapshot) == nullptr) {
      throw Corrupt("\"{}\" points at snapshot {}, which is missing", name, ref.snapshot);
    }
  }
  for (const Json& entry : Items(json, "snapshot-log")) {
    table.snapshot_log.push_back({entry.at("timestamp-ms"), entry.at("snapshot-id")});
  }
  for (const Json& entry : Items(json, "metadata-log")) {
    table.metadata_log.push_back({entry.at("timestamp-ms"), entry.at("metadata-file")});
  }
}

TableMetadata ParseMetadata(const Json& json) {
  const int version = json.at("format-version");
  if (version < 1 || version > 3) {
    throw Unsupported("Iceberg format version {} is not supported", version)
        .Hint("Tarn reads versions 1, 2 and 3");
  }
  TableMetadata table{
      .format_version = version,
      .uuid = Optional<std::string>(json, "table-uuid").value_or(""),
      .location = json.at("location"),
      .last_sequence = Optional<SequenceNumber>(json, "last-sequence-number").value_or(0),
      .last_updated_ms = json.at("last-updated-ms"),
      .last_column_id = json.at("last-column-id"),
      .properties = ParseProperties(Items(json, "properties")),
      .next_row_id = Optional<int64_t>(json, "next-row-id").value_or(0),
      .extras = ExtrasOf(json, {"format-version",
                                "table-uuid",
                                "location",
                                "last-sequence-number",
                                "last-updated-ms",
                                "last-column-id",
                                "properties",
                                "next-row-id",
                                "schema",
                                "schemas",
                                "current-schema-id",
                                "partition-spec",
                                "partition-specs",
                                "default-spec-id",
                                "last-partition-id",
                                "sort-orders",
                                "default-sort-order-id",
                                "snapshots",
                                "refs",
                                "current-snapshot-id",
                                "snapshot-log",
                                "metadata-log"})};
  while (table.location.ends_with('/')) table.location.pop_back();
  ParseLayout(json, table);
  ParseHistory(json, table);
  return table;
}

// Of `00003-<uuid>.metadata.json` and `v3.metadata.json`.
std::optional<int64_t> VersionOf(std::string_view file) {
  std::string_view name = BaseName(file);
  if (name.starts_with('v')) name.remove_prefix(1);
  return ParseNumber<int64_t>(name.substr(0, name.find_first_of("-.")));
}

bool IsMetadataFile(std::string_view file) {
  return file.ends_with(".json") || file.ends_with(".json.gz");
}

}  // namespace

Extras ExtrasOf(const Json& json, std::initializer_list<std::string_view> known) {
  Extras extras;
  for (const auto& [key, value] : json.items()) {
    if (!std::ranges::contains(known, key)) extras[key] = value.dump();
  }
  return extras;
}

Json WithExtras(Json json, const Extras& extras) {
  for (const auto& [key, value] : extras) json[key] = Json::parse(value);
  return json;
}

Properties ParseProperties(const Json& json) {
  Properties properties;
  for (const auto& [key, value] : json.items()) {
    properties[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return properties;
}

Snapshot ParseSnapshot(const Json& json) {
  Snapshot snapshot{
      .id = json.at("snapshot-id"),
      .parent = Optional<SnapshotId>(json, "parent-snapshot-id"),
      .sequence = Optional<SequenceNumber>(json, "sequence-number").value_or(0),
      .timestamp_ms = json.at("timestamp-ms"),
      .manifest_list = Optional<std::string>(json, "manifest-list").value_or(""),
      .summary = ParseProperties(Items(json, "summary")),
      .schema_id = Optional<int>(json, "schema-id"),
      .first_row_id = Optional<int64_t>(json, "first-row-id"),
      .added_rows = Optional<int64_t>(json, "added-rows"),
      .extras =
          ExtrasOf(json, {"snapshot-id", "parent-snapshot-id", "sequence-number", "timestamp-ms",
                          "manifest-list", "summary", "schema-id", "first-row-id", "added-rows"})};
  if (snapshot.manifest_list.empty()) json.at("manifests").get_to(snapshot.manifests);
  return snapshot;
}

Json SnapshotJson(const Snapshot& snapshot, int format_version) {
  Json json = {{"snapshot-id", snapshot.id}, {"timestamp-ms", snapshot.timestamp_ms}};
  if (format_version > 1) json["sequence-number"] = snapshot.sequence;
  if (!snapshot.manifest_list.empty()) json["manifest-list"] = snapshot.manifest_list;
  if (!snapshot.summary.empty()) json["summary"] = snapshot.summary;
  SetIfPresent(json, "parent-snapshot-id", snapshot.parent);
  SetIfPresent(json, "schema-id", snapshot.schema_id);
  SetIfPresent(json, "first-row-id", snapshot.first_row_id);
  SetIfPresent(json, "added-rows", snapshot.added_rows);
  return WithExtras(std::move(json), snapshot.extras);
}

Json RefJson(const SnapshotRef& ref) {
  Json json = {{"snapshot-id", ref.snapshot}, {"type", ref.is_branch ? "branch" : "tag"}};
  SetIfPresent(json, "max-ref-age-ms", ref.max_ref_age_ms);
  SetIfPresent(json, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  SetIfPresent(json, "min-snapshots-to-keep", ref.min_snapshots);
  return json;
}

SnapshotRef ParseRef(const Json& json) {
  return {json.at("snapshot-id"), json.at("type") == "branch",
          Optional<int64_t>(json, "max-ref-age-ms"), Optional<int64_t>(json, "max-snapshot-age-ms"),
          Optional<int64_t>(json, "min-snapshots-to-keep")};
}

StoredMetadata MetadataFromText(std::string text, const std::string& file) {
  return Reading(file, [&] {
    auto metadata = std::make_shared<TableMetadata>(ParseMetadata(ParseJson(text)));
    return StoredMetadata{std::move(metadata), file,
                          std::make_shared<std::string>(std::move(text))};
  });
}

StoredMetadata ReadMetadata(ObjectStore& store, const std::string& file) {
  return Reading(file, [&] {
    std::string text = store.Get(file);
    return MetadataFromText(IsGzip(text) ? Gunzip(text) : std::move(text), file);
  });
}

std::string ToJsonText(const TableMetadata& table) {
  Json json = {{"format-version", table.format_version},
               {"table-uuid", table.uuid},
               {"location", table.location},

               {"last-updated-ms", table.last_updated_ms},
               {"last-column-id", table.last_column_id},
               {"current-schema-id", table.current_schema_id},
               {"default-spec-id", table.default_spec_id},
               {"last-partition-id", table.last_partition_id},
               {"default-sort-order-id", table.default_sort_order_id},
               {"properties", table.properties},
               {"refs", Json::object()}};
  json["metadata-log"] = Json::array();
  if (table.format_version > 1) {
    json["last-sequence-number"] = table.last_sequence;
  } else {
    json["schema"] = ToJson(table.schema());
    json["partition-spec"] = ToJson(table.spec());
  }
  if (table.format_version >= 3) json["next-row-id"] = table.next_row_id;
  if (table.format_version < 3) json["current-snapshot-id"] = -1;
  SetIfPresent(json, "current-snapshot-id", table.Head(kMainBranch));
  for (const auto& [id, schema] : table.schemas) json["schemas"].push_back(ToJson(*schema));
  for (const auto& [id, spec] : table.specs)
    json["partition-specs"].push_back({{"spec-id", id}, {"fields", ToJson(spec)}});
  for (const auto& [id, order] : table.sort_orders) json["sort-orders"].push_back(ToJson(order));
  for (const auto& [name, ref] : table.refs) json["refs"][name] = RefJson(ref);
  for (const auto& entry : table.metadata_log) {
    json["metadata-log"].push_back(
        {{"timestamp-ms", entry.timestamp_ms}, {"metadata-file", entry.file}});
  }
  // What grows with the history is added as text, which takes a small part of the time.
  std::string text = WithExtras(std::move(json), table.extras).dump();
  text.pop_back();
  const auto add_list = [&](std::string_view key, const auto& items, const auto& add_item) {
    text += fmt::format(R"(,"{}":[)", key);
    for (const auto& item : items) {
      if (text.back() != '[') text += ',';
      add_item(item);
    }
    text += ']';
  };
  text.reserve(text.size() + 800 * table.snapshots.size());
  add_list("snapshots", table.snapshots, [&](const auto& snapshot) {
    const auto dump = [&] { return SnapshotJson(*snapshot, table.format_version).dump(); };
    table.format_version > 1 ? text += snapshot->json.Get(dump) : text += dump();
  });
  add_list("snapshot-log", table.snapshot_log, [&](const SnapshotLogEntry& entry) {
    text.append(R"({"snapshot-id":)").append(fmt::format_int(entry.snapshot).c_str());
    text.append(R"(,"timestamp-ms":)").append(fmt::format_int(entry.timestamp_ms).c_str()) += '}';
  });
  text += '}';
  return text;
}

std::string MetadataFolder(const Properties& properties, const std::string& location) {
  std::string folder = GetText(properties, property::kMetadataPath, location + "/metadata");
  while (folder.ends_with('/')) folder.pop_back();
  return folder;
}

std::string NextMetadataName(std::string_view previous) {
  return fmt::format("{:05}-{}.metadata.json", VersionOf(previous).value_or(-1) + 1, NewUuid());
}

std::string FindMetadataFile(ObjectStore& store, const std::string& location) {
  if (IsMetadataFile(location)) return location;
  const std::string folder = BaseName(location) == "metadata" ? location : location + "/metadata";
  std::multimap<int64_t, std::string> files;
  std::optional<int64_t> hinted;
  for (const ObjectInfo& object : store.List(folder)) {
    const std::string& file = object.location;
    if (BaseName(file) == "version-hint.text") hinted = ParseNumber<int64_t>(Trim(store.Get(file)));
    if (const auto version = VersionOf(file); version && IsMetadataFile(file))
      files.emplace(*version, file);
  }
  if (files.empty()) {
    throw NotFound("there is no Iceberg metadata in {}", folder)
        .Hint("give the table's folder, or one of its *.metadata.json files");
  }
  // A hint may lag behind, since it is written after the commit.
  int64_t version = hinted && files.contains(*hinted) ? *hinted : files.rbegin()->first;
  while (files.contains(version + 1)) ++version;
  if (files.count(version) > 1) {
    throw Invalid("{} has several metadata files of version {}", folder, version)
        .Hint("give the metadata file that the table's catalog points at");
  }
  return files.find(version)->second;
}

}  // namespace tarn::iceberg
