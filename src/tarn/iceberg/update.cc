#include "tarn/iceberg/update.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::iceberg {
namespace {

// Keeps the id that the writer chose if it is free, since its manifests may already carry it.
template <typename Map, typename Equal>
int IdFor(const Map& items, int wanted, int first, const Equal& equal) {
  if (items.contains(wanted) && equal(items.at(wanted))) return wanted;
  for (const auto& [id, item] : items) {
    if (equal(item)) return id;
  }
  if (wanted >= first && !items.contains(wanted)) return wanted;
  return items.empty() ? first : std::max(first, items.rbegin()->first + 1);
}

template <typename Map>
int Chosen(const Map& items, int id, int last_added, std::string_view what) {
  if (id == kLastAdded) id = last_added;
  if (!items.contains(id)) throw Invalid("the table has no {} {}", what, id);
  return id;
}

// Replaces the item of a list in `extras` that has `key`, or without `item` removes it.
void ChangeListed(Extras& extras, const ListedItem& key, const std::string& item = "") {
  if (item.empty() && !extras.contains(key.list)) return;
  Json list = extras.contains(key.list) ? Json::parse(extras[key.list]) : Json();
  if (list.is_null()) list = Json::array();
  std::erase_if(list.get_ref<Json::array_t&>(),
                [&](const Json& old) { return old.value(key.member, Json()).dump() == key.value; });
  if (!item.empty()) list.push_back(Json::parse(item));
  extras[key.list] = list.dump();
}

void CheckSchema(const Schema& schema, int format_version) {
  std::set<FieldId> ids;
  const auto check_names = [](const std::vector<Field>& fields) {
    for (std::set<std::string> names; const Field& field : fields) {
      if (!names.insert(field.name).second)
        throw Invalid("the schema has two fields named \"{}\"", field.name);
    }
  };
  check_names(schema.fields);
  ForEachField(schema.fields, [&](const Field& field) {
    if (!ids.insert(field.id).second)
      throw Invalid("the schema has two fields with id {}", field.id);
    const Type& type = field.type;
    if (type.id == TypeId::kStruct) check_names(type.fields);
    const bool is_foreign = type.id == TypeId::kForeign;
    if (is_foreign && type.foreign_name != "variant" && !type.foreign_name.starts_with("geo"))
      throw Invalid("column \"{}\" has the unknown type {}", field.name, type.foreign_name);
    if (format_version < 3 && (is_foreign || type.has_nanos() || type.id == TypeId::kUnknown)) {
      throw Invalid("column \"{}\": {} is not supported until v3", field.name, ToString(type))
          .Hint("set the property format-version to 3");
    }
  });
  for (const FieldId id : schema.identifier_ids) {
    if (!ids.contains(id)) throw Invalid("the identifier field {} is not in the schema", id);
  }
}

void RequireKnown(const TableMetadata& table, FieldId source) {
  if (!table.SchemaWith(source)) throw Invalid("no schema of the table has the field {}", source);
}

void CheckSource(const Schema& schema, FieldId source, const Transform& transform) {
  if (transform.kind == Transform::kVoid) return;
  const Field* field = schema.Find(source);
  if (field == nullptr)
    throw Invalid("the table is partitioned or sorted by field {}, which its schema lacks", source);
  if (transform.kind != Transform::kForeign && field->type.id != TypeId::kForeign &&
      !transform.Accepts(field->type))
    throw Invalid("the transform {} does not apply to column \"{}\"", transform.Name(),
                  field->name);
}

}  // namespace

Draft::Draft(const TableMetadata* base)
    : metadata_(base != nullptr ? *base : TableMetadata()),
      is_new_(base == nullptr),
      committed_log_entries_(metadata_.snapshot_log.size()) {}

void Draft::Apply(Update update, int64_t now_ms) {
  now_ms_ = now_ms;
  std::visit([this](const auto& each) { Do(each); }, update);
  updates_.push_back(std::move(update));
}

Update Draft::LastResolved() const {
  using namespace update;
  const Overloaded resolve{
      [&](const AddSchema&) -> Update {
        return AddSchema{metadata_.schemas.at(last_schema_), metadata_.last_column_id};
      },
      [&](const AddSpec&) -> Update { return AddSpec{metadata_.specs.at(last_spec_)}; },
      [&](const AddSortOrder&) -> Update {
        return AddSortOrder{metadata_.sort_orders.at(last_order_)};
      },
      [&](const SetCurrentSchema&) -> Update {
        return SetCurrentSchema{metadata_.current_schema_id};
      },
      [&](const SetDefaultSpec&) -> Update { return SetDefaultSpec{metadata_.default_spec_id}; },
      [&](const SetDefaultSortOrder&) -> Update {
        return SetDefaultSortOrder{metadata_.default_sort_order_id};
      },
      [](const auto& other) -> Update { return other; }};
  return std::visit(resolve, updates_.back());
}

void Draft::Do(const update::AssignUuid& u) {
  if (!is_new_ && !metadata_.uuid.empty() && !EqualsIgnoreCase(metadata_.uuid, u.uuid))
    throw Invalid("a table's UUID cannot change");
  metadata_.uuid = u.uuid;
}

void Draft::Do(const update::UpgradeFormatVersion& u) {
  if (u.version < 1 || u.version > 3)
    throw Invalid("Iceberg format version {} is not supported", u.version);
  if (!is_new_ && u.version < metadata_.format_version) {
    throw Invalid("cannot lower the format version from {} to {}", metadata_.format_version,
                  u.version)
        .Hint("copy the rows into a new table with CREATE TABLE ... AS SELECT");
  }
  metadata_.format_version = u.version;
}

void Draft::Do(const update::SetLocation& u) {
  metadata_.location = u.location;
  while (metadata_.location.ends_with('/')) metadata_.location.pop_back();
}

void Draft::Do(const update::AddSchema& u) {
  auto schema = std::make_shared<Schema>(*u.schema);
  schema->id = last_schema_ = IdFor(metadata_.schemas, schema->id, 0, [&](const auto& old) {
    return old->fields == schema->fields && old->identifier_ids == schema->identifier_ids;
  });
  metadata_.last_column_id = std::max(metadata_.last_column_id, u.last_column_id);
  ForEachField(schema->fields, [&](const Field& field) {
    metadata_.last_column_id = std::max(metadata_.last_column_id, field.id);
  });
  metadata_.schemas[last_schema_] = std::move(schema);
}

void Draft::Do(const update::SetCurrentSchema& u) {
  metadata_.current_schema_id = Chosen(metadata_.schemas, u.id, last_schema_, "schema");
  metadata_.BindSpecs();
}

void Draft::Do(const update::RemoveSchemas& u) {
  for (const int id : u.ids) metadata_.schemas.erase(id);
}

void Draft::Do(const update::AddSpec& u) {
  PartitionSpec spec = u.spec;
  for (PartitionField& field : spec.fields) {
    if (field.id < 0) field.id = metadata_.last_partition_id + 1;
    metadata_.last_partition_id = std::max(metadata_.last_partition_id, field.id);
  }
  spec.id = last_spec_ = IdFor(metadata_.specs, spec.id, 0, [&](const PartitionSpec& old) {
    return ToJson(old) == ToJson(spec);
  });
  metadata_.specs[last_spec_] = std::move(spec);
  metadata_.BindSpecs();
}

void Draft::Do(const update::SetDefaultSpec& u) {
  metadata_.default_spec_id = Chosen(metadata_.specs, u.id, last_spec_, "partition spec");
}

void Draft::Do(const update::RemoveSpecs& u) {
  for (const int id : u.ids) metadata_.specs.erase(id);
}

void Draft::Do(const update::AddSortOrder& u) {
  const auto is_same = [&](const SortOrder& old) { return old.fields == u.order.fields; };
  last_order_ = u.order.fields.empty() ? 0 : IdFor(metadata_.sort_orders, u.order.id, 1, is_same);
  metadata_.sort_orders[last_order_] = {last_order_, u.order.fields};
}

void Draft::Do(const update::SetDefaultSortOrder& u) {
  if (u.id == 0) metadata_.sort_orders.try_emplace(0);
  metadata_.default_sort_order_id = Chosen(metadata_.sort_orders, u.id, last_order_, "sort order");
}

void Draft::Do(const update::AddSnapshot& u) {
  TableMetadata& table = metadata_;
  const Snapshot& snapshot = *u.snapshot;
  if (table.FindSnapshot(snapshot.id) != nullptr)
    throw Invalid("the table already has snapshot {}", snapshot.id);
  // It would inherit files that were deleted with its parent.
  if (!is_new_ && snapshot.parent && table.FindSnapshot(snapshot.parent) == nullptr)
    throw Conflict("snapshot {}, which snapshot {} follows, no longer exists", *snapshot.parent,
                   snapshot.id);
  const bool has_lineage = table.format_version >= 3;
  if (has_lineage && (!snapshot.first_row_id || !(snapshot.added_rows >= 0) ||
                      snapshot.first_row_id > INT64_MAX - *snapshot.added_rows))
    throw Invalid("in format version 3, a snapshot needs first-row-id and added-rows");
  // An engine that replaces a table starts its history afresh, whatever came meanwhile.
  const bool replaces =
      !snapshot.parent && std::ranges::any_of(updates_, [](const Update& earlier) {
        return std::holds_alternative<update::RemoveSnapshotRef>(earlier);
      });
  if ((table.format_version >= 2 && snapshot.sequence <= table.last_sequence && !replaces) ||
      (has_lineage && snapshot.first_row_id < table.next_row_id)) {
    throw Conflict("another commit has taken the sequence number or row ids of snapshot {}",
                   snapshot.id);
  }
  if (table.format_version >= 2)
    table.last_sequence = std::max(table.last_sequence, snapshot.sequence);
  table.last_updated_ms = std::max(table.last_updated_ms, snapshot.timestamp_ms);
  if (has_lineage) table.next_row_id = *snapshot.first_row_id + *snapshot.added_rows;
  table.snapshots.push_back(u.snapshot);
}

void Draft::Do(const update::RemoveSnapshots& u) {
  const std::set<SnapshotId> ids(u.ids.begin(), u.ids.end());
  std::erase_if(metadata_.snapshots,
                [&](const auto& snapshot) { return ids.contains(snapshot->id); });
  for (const SnapshotId id : ids) {
    for (const char* list : {"statistics", "partition-statistics"})
      ChangeListed(metadata_.extras, {list, "snapshot-id", std::to_string(id)});
  }
  // With a gap in the log, time travel would give the snapshot before it, which was not current
  // then.
  auto& log = metadata_.snapshot_log;
  const size_t dropped =
      log.rend() - std::find_if(log.rbegin(), log.rend(), [&](const SnapshotLogEntry& entry) {
        return ids.contains(entry.snapshot);
      });
  log.erase(log.begin(), log.begin() + static_cast<ptrdiff_t>(dropped));
  committed_log_entries_ -= std::min(dropped, committed_log_entries_);
}

void Draft::Do(const update::SetSnapshotRef& u) {
  TableMetadata& table = metadata_;
  const Snapshot* snapshot = table.FindSnapshot(u.ref.snapshot);
  if (snapshot == nullptr) throw Conflict("snapshot {} no longer exists", u.ref.snapshot);
  if (u.name == kMainBranch && !u.ref.is_branch) throw Invalid("\"main\" must be a branch");
  if (u.name == kMainBranch && table.Head(kMainBranch) != snapshot->id) {
    const bool is_new = std::ranges::any_of(updates_, [&](const Update& earlier) {
      const auto* added = std::get_if<update::AddSnapshot>(&earlier);
      return added != nullptr && added->snapshot->id == snapshot->id;
    });
    if (!is_new) table.last_updated_ms = std::max(table.last_updated_ms + 1, now_ms_);
    // Nobody else ever saw the earlier snapshots of the same commit as current.
    table.snapshot_log.resize(committed_log_entries_);
    table.snapshot_log.push_back(
        {is_new ? snapshot->timestamp_ms : table.last_updated_ms, snapshot->id});
  }
  table.refs[u.name] = u.ref;
}

void Draft::Do(const update::RemoveSnapshotRef& u) { metadata_.refs.erase(u.name); }

void Draft::Do(const update::SetProperties& u) {
  for (const auto& [key, value] : u.updates) metadata_.properties[key] = value;
}

void Draft::Do(const update::RemoveProperties& u) {
  for (const std::string& key : u.removals) metadata_.properties.erase(key);
}

void Draft::Do(const update::ChangeListed& u) { ChangeListed(metadata_.extras, u.key, u.item); }

void Draft::RequireRefsHold() const {
  for (const auto& [name, ref] : metadata_.refs) {
    if (metadata_.FindSnapshot(ref.snapshot) == nullptr)
      throw Conflict("cannot remove snapshot {}: \"{}\" points at it", ref.snapshot, name);
  }
}

void Draft::Validate() const {
  const TableMetadata& table = metadata_;
  if (!table.schemas.contains(table.current_schema_id) ||
      !table.specs.contains(table.default_spec_id) ||
      !table.sort_orders.contains(table.default_sort_order_id) || table.location.empty()) {
    throw Invalid(
        "the commit would leave the table without its location, current schema, default partition "
        "spec or sort order");
  }
  if (last_schema_ != kLastAdded && table.schemas.contains(last_schema_))
    CheckSchema(*table.schemas.at(last_schema_), table.format_version);
  if (last_spec_ != kLastAdded && table.specs.contains(last_spec_)) {
    for (const PartitionField& field : table.specs.at(last_spec_).fields)
      RequireKnown(table, field.source);
  }
  if (last_order_ != kLastAdded) {
    for (const SortField& field : table.sort_orders.at(last_order_).fields)
      RequireKnown(table, field.source);
  }
  for (const PartitionField& field : table.spec().fields)
    CheckSource(table.schema(), field.source, field.transform);
  for (const SortField& field : table.sort_order().fields)
    CheckSource(table.schema(), field.source, field.transform);
  try {
    MappingOf(table.properties);
  } catch (const Error& error) {
    throw Invalid("{}", error.what());
  }
}

}  // namespace tarn::iceberg
