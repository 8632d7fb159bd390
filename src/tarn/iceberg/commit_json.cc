#include "tarn/iceberg/commit_json.h"

#include "tarn/base/overloaded.h"
#include "tarn/iceberg/metadata_json.h"

namespace tarn::iceberg {
namespace {

Json RequirementJson(const Requirement& requirement) {
  const auto of_id = [&](const std::string& member) {
    return Json{{"type", "assert-" + member}, {member, requirement.number.value_or(0)}};
  };
  switch (requirement.kind) {
    case Requirement::kCreate: return {{"type", "assert-create"}};
    case Requirement::kTableUuid:
      return {{"type", "assert-table-uuid"}, {"uuid", requirement.text}};
    case Requirement::kRefSnapshotId:
      return {{"type", "assert-ref-snapshot-id"},
              {"ref", requirement.text},
              {"snapshot-id", requirement.number ? Json(*requirement.number) : Json()}};
    case Requirement::kLastAssignedFieldId: return of_id("last-assigned-field-id");
    case Requirement::kCurrentSchemaId: return of_id("current-schema-id");
    case Requirement::kLastAssignedPartitionId: return of_id("last-assigned-partition-id");
    case Requirement::kDefaultSpecId: return of_id("default-spec-id");
    case Requirement::kDefaultSortOrderId: return of_id("default-sort-order-id");
    case Requirement::kProperty: break;
  }
  return nullptr;
}

Json Action(const std::string& action, const std::string& member, Json value) {
  return {{"action", action}, {member, std::move(value)}};
}

Json ListedJson(const update::ChangeListed& change) {
  const bool is_key = change.key.list == "encryption-keys";
  const std::string what = is_key ? "encryption-key" : change.key.list;
  if (change.item.empty())
    return Action("remove-" + what, change.key.member, Json::parse(change.key.value));
  Json json = Action((is_key ? "add-" : "set-") + what, what, Json::parse(change.item));
  // Older catalogs ask for it beside the file.
  if (what == "statistics") json["snapshot-id"] = Json::parse(change.key.value);
  return json;
}

Json UpdateJson(const Update& each, int format_version) {
  using namespace update;
  return std::visit(
      Overloaded{
          [](const AssignUuid& u) { return Action("assign-uuid", "uuid", u.uuid); },
          [](const UpgradeFormatVersion& u) {
            return Action("upgrade-format-version", "format-version", u.version);
          },
          [](const SetLocation& u) { return Action("set-location", "location", u.location); },
          [](const AddSchema& u) {
            Json json = Action("add-schema", "schema", ToJson(*u.schema));
            json["last-column-id"] = u.last_column_id;
            return json;
          },
          [](const SetCurrentSchema& u) { return Action("set-current-schema", "schema-id", u.id); },
          [](const AddSpec& u) {
            return Action("add-spec", "spec", {{"spec-id", u.spec.id}, {"fields", ToJson(u.spec)}});
          },
          [](const SetDefaultSpec& u) { return Action("set-default-spec", "spec-id", u.id); },
          [](const AddSortOrder& u) {
            return Action("add-sort-order", "sort-order", ToJson(u.order));
          },
          [](const SetDefaultSortOrder& u) {
            return Action("set-default-sort-order", "sort-order-id", u.id);
          },
          [&](const AddSnapshot& u) {
            return Action("add-snapshot", "snapshot", SnapshotJson(*u.snapshot, format_version));
          },
          [](const SetSnapshotRef& u) {
            Json json = Action("set-snapshot-ref", "ref-name", u.name);
            json.update(RefJson(u.ref));
            return json;
          },
          [](const RemoveSnapshotRef& u) {
            return Action("remove-snapshot-ref", "ref-name", u.name);
          },
          [](const SetProperties& u) { return Action("set-properties", "updates", u.updates); },
          [](const RemoveProperties& u) {
            return Action("remove-properties", "removals", u.removals);
          },
          [](const RemoveSchemas& u) { return Action("remove-schemas", "schema-ids", u.ids); },
          [](const RemoveSpecs& u) { return Action("remove-partition-specs", "spec-ids", u.ids); },
          [](const RemoveSnapshots& u) {
            return Action("remove-snapshots", "snapshot-ids", u.ids);
          },
          [](const update::ChangeListed& u) { return ListedJson(u); },
      },
      each);
}

}  // namespace

Json CommitJson(const TableCommit& commit, int format_version) {
  Json json = {{"requirements", Json::array()}, {"updates", Json::array()}};
  for (const Requirement& requirement : commit.requirements) {
    if (Json each = RequirementJson(requirement); !each.is_null())
      json["requirements"].push_back(std::move(each));
  }
  // Catalogs differ in the version that a new table has by default.
  if (commit.creates())
    json["updates"].push_back(
        UpdateJson(update::UpgradeFormatVersion{format_version}, format_version));
  for (const Update& each : commit.updates) {
    const auto* removal = std::get_if<update::RemoveSnapshots>(&each);
    if (removal == nullptr) {
      json["updates"].push_back(UpdateJson(each, format_version));
      continue;
    }
    // Older catalogs take exactly one snapshot in such an update.
    for (const SnapshotId id : removal->ids)
      json["updates"].push_back(UpdateJson(update::RemoveSnapshots{{id}}, format_version));
  }
  return json;
}

}  // namespace tarn::iceberg
