#include "tarn/iceberg/rest_json.h"

#include <map>

#include "tarn/base/error.h"
#include "tarn/iceberg/alterations.h"
#include "tarn/iceberg/metadata_json.h"

namespace tarn::iceberg {
namespace {

// The library would cut a fraction, or wrap a number that is too large.
template <typename T>
T Whole(const Json& json) {
  if (!json.is_number_integer() ||
      !(json.is_number_unsigned() ? std::in_range<T>(json.get<uint64_t>())
                                  : std::in_range<T>(json.get<int64_t>())))
    throw Invalid("{} is not a valid id", json.dump());
  return json.get<T>();
}

const Json& Array(const Json& object, std::string_view key) {
  if (!object.at(key).is_array()) throw Invalid("\"{}\" must be an array", key);
  return object[key];
}

template <typename T>
std::vector<T> Ids(const Json& object, std::string_view key) {
  std::vector<T> ids;
  for (const Json& id : Array(object, key)) ids.push_back(Whole<T>(id));
  return ids;
}

// Tarn keeps only the first of several sources, and would write such a field back changed.
Json SingleSourced(const Json& layout) {
  for (const Json& field : Array(layout, "fields")) {
    if (Items(field, "source-ids").size() > 1)
      throw Unsupported("a transform of several columns is not supported");
  }
  return layout;
}

PartitionSpec ParseRequestedSpec(const Json& json) {
  const Json fields = SingleSourced(json)["fields"];
  PartitionSpec spec = ParseSpec(json.value("spec-id", 0), fields);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i].contains("field-id")) spec.fields[i].id = -1;
  }
  return spec;
}

template <typename Variant>
std::optional<Variant> ParseSharedUpdate(const std::string& action, const Json& json) {
  if (action == "assign-uuid") return update::AssignUuid{json.at("uuid")};
  if (action == "upgrade-format-version")
    return update::UpgradeFormatVersion{Whole<int>(json.at("format-version"))};
  if (action == "set-location") return update::SetLocation{json.at("location")};
  if (action == "add-schema") {
    return update::AddSchema{std::make_shared<Schema>(ParseSchema(json.at("schema"))),
                             Optional<FieldId>(json, "last-column-id").value_or(0)};
  }
  if (action == "set-properties")
    return update::SetProperties{json.at("updates").get<Properties>()};
  if (action == "remove-properties")
    return update::RemoveProperties{json.at("removals").get<std::vector<std::string>>()};
  return std::nullopt;
}

update::ChangeListed SetListed(const char* list, const char* member, const Json& item) {
  return update::ChangeListed{ListedItem{list, member, item.at(member).dump()}, item.dump()};
}

Update SetStatistics(const char* list, const Json& json) {
  const Json& file = json.at(list);
  Whole<SnapshotId>(file.at("snapshot-id"));
  Whole<int64_t>(file.at("file-size-in-bytes"));
  update::ChangeListed change = SetListed(list, "snapshot-id", file);
  change.file = file.at("statistics-path").get<std::string>();
  return change;
}

Update RemoveListed(const char* list, const char* member, const Json& json) {
  return update::ChangeListed{ListedItem{list, member, json.at(member).dump()}};
}

Update ParseUpdate(const Json& json) {
  const std::string action = json.at("action");
  if (auto shared = ParseSharedUpdate<Update>(action, json)) return *std::move(shared);
  if (action == "set-current-schema")
    return update::SetCurrentSchema{Whole<int>(json.at("schema-id"))};
  if (action == "remove-schemas") return update::RemoveSchemas{Ids<int>(json, "schema-ids")};
  if (action == "add-spec") return update::AddSpec{ParseRequestedSpec(json.at("spec"))};
  if (action == "set-default-spec") return update::SetDefaultSpec{Whole<int>(json.at("spec-id"))};
  if (action == "remove-partition-specs") return update::RemoveSpecs{Ids<int>(json, "spec-ids")};
  if (action == "add-sort-order")
    return update::AddSortOrder{ParseSortOrder(SingleSourced(json.at("sort-order")))};
  if (action == "set-default-sort-order")
    return update::SetDefaultSortOrder{Whole<int>(json.at("sort-order-id"))};
  if (action == "add-snapshot") {
    Whole<SnapshotId>(json.at("snapshot").at("snapshot-id"));
    return update::AddSnapshot{std::make_shared<Snapshot>(ParseSnapshot(json["snapshot"]))};
  }
  if (action == "remove-snapshots")
    return update::RemoveSnapshots{Ids<SnapshotId>(json, "snapshot-ids")};
  if (action == "set-snapshot-ref") {
    if (json.at("type") != "branch" && json["type"] != "tag")
      throw Invalid("a ref is a branch or a tag");
    return update::SetSnapshotRef{json.at("ref-name"), ParseRef(json)};
  }
  if (action == "remove-snapshot-ref") return update::RemoveSnapshotRef{json.at("ref-name")};
  if (action == "set-statistics") return SetStatistics("statistics", json);
  if (action == "remove-statistics") return RemoveListed("statistics", "snapshot-id", json);
  if (action == "set-partition-statistics") return SetStatistics("partition-statistics", json);
  if (action == "remove-partition-statistics")
    return RemoveListed("partition-statistics", "snapshot-id", json);
  if (action == "add-encryption-key")
    return SetListed("encryption-keys", "key-id", json.at("encryption-key"));
  if (action == "remove-encryption-key") return RemoveListed("encryption-keys", "key-id", json);
  throw Invalid("there is no table update \"{}\"", action);
}

Requirement ParseRequirement(const Json& json) {
  const std::string type = json.at("type");
  if (type == "assert-create") return {Requirement::kCreate};
  if (type == "assert-table-uuid") return {Requirement::kTableUuid, json.at("uuid")};
  if (type == "assert-ref-snapshot-id") {
    Requirement requirement{Requirement::kRefSnapshotId, json.at("ref")};
    // Writers say "no snapshot" by null, by leaving it out, or by -1.
    if (const Json id = json.value("snapshot-id", Json());
        !id.is_null() && !(id.is_number_integer() && id.dump() == "-1"))
      requirement.number = Whole<SnapshotId>(id);
    return requirement;
  }
  for (const auto& [member, kind] :
       {std::pair("last-assigned-field-id", Requirement::kLastAssignedFieldId),
        {"current-schema-id", Requirement::kCurrentSchemaId},
        {"last-assigned-partition-id", Requirement::kLastAssignedPartitionId},
        {"default-spec-id", Requirement::kDefaultSpecId},
        {"default-sort-order-id", Requirement::kDefaultSortOrderId}}) {
    if (type == std::string("assert-") + member) return {kind, "", Whole<int>(json.at(member))};
  }
  throw Invalid("there is no table requirement \"{}\"", type);
}

// Numbers the fields from 1, and returns each old id with its new one.
std::map<FieldId, FieldId> Renumber(Schema& schema) {
  std::vector<FieldId> old_ids;
  ForEachField(schema.fields, [&](const Field& field) { old_ids.push_back(field.id); });
  FieldId last_id = 0;
  AssignFieldIds(schema.fields, last_id);
  std::map<FieldId, FieldId> ids;
  ForEachField(schema.fields, [&](const Field& field) {
    if (const FieldId old = old_ids[ids.size()]; !ids.emplace(old, field.id).second)
      throw Invalid("the schema has two fields with id {}", old);
  });
  return ids;
}

}  // namespace

Properties ParseStrings(const Json& request, std::string_view key) {
  return Optional<Properties>(request, key).value_or(Properties());
}

TableCommit ParseCommit(const TableName& name, const Json& request) {
  TableCommit commit{name};
  for (const Json& each : Array(request, "requirements"))
    commit.requirements.push_back(ParseRequirement(each));
  for (const Json& each : Array(request, "updates")) commit.updates.push_back(ParseUpdate(each));
  return commit;
}

TableCommit ParseCreateTable(const TableName& name, const Json& request, const std::string& uuid,
                             const std::string& default_location) {
  auto schema = std::make_shared<Schema>(ParseSchema(request.at("schema")));
  schema->id = 0;
  const std::map<FieldId, FieldId> ids = Renumber(*schema);
  const auto renumber = [&](FieldId& id) {
    if (!ids.contains(id)) throw Invalid("the schema has no field {}", id);
    id = ids.at(id);
  };
  std::ranges::for_each(schema->identifier_ids, renumber);
  PartitionSpec spec;
  if (const auto json = Optional<Json>(request, "partition-spec"))
    spec.fields = ParseRequestedSpec(*json).fields;
  for (PartitionField& field : spec.fields) {
    renumber(field.source);
    field.id = -1;
  }
  SortOrder order;
  if (const auto json = Optional<Json>(request, "write-order"))
    order.fields = ParseSortOrder(SingleSourced(*json)).fields;
  for (SortField& field : order.fields) renumber(field.source);

  Properties properties = ParseStrings(request, "properties");
  properties.merge(DefaultProperties());
  const auto version = static_cast<int>(
      std::clamp<int64_t>(GetNumber(properties, property::kFormatVersion, 2), 0, 99));
  properties.erase(std::string(property::kFormatVersion));
  const std::string location = Optional<std::string>(request, "location").value_or("");
  return {name,
          {{Requirement::kCreate}},
          {update::AssignUuid{uuid}, update::UpgradeFormatVersion{version},
           update::SetLocation{location.empty() ? default_location : location},
           update::AddSchema{std::move(schema)}, update::SetCurrentSchema{kLastAdded},
           update::AddSpec{std::move(spec)}, update::SetDefaultSpec{kLastAdded},
           update::AddSortOrder{std::move(order)}, update::SetDefaultSortOrder{kLastAdded},
           update::SetProperties{std::move(properties)}}};
}

std::vector<ViewUpdate> ParseViewUpdates(const Json& request) {
  std::vector<ViewUpdate> updates;
  for (const Json& json : Array(request, "updates")) {
    const std::string action = json.at("action");
    if (auto shared = ParseSharedUpdate<ViewUpdate>(action, json)) {
      updates.push_back(*std::move(shared));
    } else if (action == "add-view-version") {
      updates.emplace_back(update::AddViewVersion{ParseViewVersion(json.at("view-version"))});
    } else if (action == "set-current-view-version") {
      updates.emplace_back(update::SetCurrentViewVersion{Whole<int>(json.at("view-version-id"))});
    } else {
      throw Invalid("there is no view update \"{}\"", action);
    }
  }
  return updates;
}

std::string ParseViewRequirements(const Json& request) {
  std::string uuid;
  for (const Json& json : Items(request, "requirements")) {
    if (json.at("type") != "assert-view-uuid")
      throw Invalid("there is no view requirement {}", json["type"].dump());
    uuid = json.at("uuid");
  }
  return uuid;
}

std::vector<ViewUpdate> ParseCreateView(const Json& request) {
  ViewVersion version = ParseViewVersion(request.at("view-version"));
  version.schema_id = kLastAdded;
  std::vector<ViewUpdate> updates = {
      update::AddSchema{std::make_shared<Schema>(ParseSchema(request.at("schema")))},
      update::AddViewVersion{std::move(version)}, update::SetCurrentViewVersion{},
      update::SetProperties{ParseStrings(request, "properties")}};
  if (auto location = Optional<std::string>(request, "location"); location && !location->empty())
    updates.emplace_back(update::SetLocation{*std::move(location)});
  return updates;
}

}  // namespace tarn::iceberg
