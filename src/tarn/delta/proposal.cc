#include "tarn/delta/proposal.h"

#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/delta/protocol.h"
#include "tarn/table/schema_evolution.h"

namespace tarn::delta {
namespace {

Error NeedsMapping(const Error& error) {
  return error.Hint("first SET TBLPROPERTIES ('{}'='name'), which older readers cannot read",
                    setting::kMappingMode);
}

bool Mentions(const std::string& condition, const std::string& name) {
  const std::string text = " " + Lower(condition) + " ";
  const auto is_word = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; };
  for (size_t at = 0; (at = text.find(Lower(name), at + 1)) != std::string::npos;) {
    if (!is_word(text[at - 1]) && !is_word(text[at + name.size()])) return true;
  }
  return false;
}

}  // namespace

Proposal::Proposal(const Snapshot& snapshot, TableName table)
    : before(snapshot),
      name(std::move(table)),
      protocol(before.definition->protocol),
      metadata(before.definition->metadata),
      schema(*before.definition->schema),
      annotations(before.definition->annotations),
      last_id(static_cast<FieldId>(GetNumber(configuration(), setting::kMaxColumnId, 0))),
      clustering(before.clustering()) {
  for (const PartitionField& field : before.definition->spec.fields)
    partitioning.push_back(field.source);
  ForEachField(schema.fields, [&](const Field& field) {
    if (field.id < kFirstMadeUpId) last_id = std::max(last_id, field.id);
  });
}

Mapping Proposal::ChooseMapping() {
  if (HasView(configuration(), "iceberg"))
    configuration()[std::string(setting::kIcebergCompat)] = "true";
  if (IsOn(configuration(), setting::kIcebergCompat) &&
      MappingOf(configuration()) == Mapping::kNone)
    configuration()[std::string(setting::kMappingMode)] = "name";
  const Mapping old = before.definition->mapping;
  const Mapping mapping = MappingOf(configuration());
  const bool is_fresh = is_replaced || before.is_blank();
  if (mapping != old && (old != Mapping::kNone || (mapping == Mapping::kId && !is_fresh)))
    throw Unsupported("cannot change '{}' of {} to that: its files would not be understood",
                      setting::kMappingMode, name.ToString())
        .Hint("a table without column mapping can take the mode name");
  return mapping;
}

void Proposal::CheckKeptColumn(const Field& old, Mapping mapping) {
  const Schema& old_schema = *before.definition->schema;
  const Field* field = schema.Find(old.id);
  const bool is_widened = field != nullptr && !old.type.is_nested() && field->type != old.type;
  if (field != nullptr && field->name == old.name && !is_widened) return;
  const std::string column = Join(old_schema.PathOf(old.id), ".");
  const auto refuse = [&](std::string_view reason) {
    return Unsupported("cannot {} column \"{}\" of {}: {}",
                       field == nullptr ? "drop"
                       : is_widened     ? "widen"
                                        : "rename",
                       column, name.ToString(), reason);
  };
  if (HasView(configuration(), "hudi"))
    throw refuse("its Hudi view matches columns by name and type");
  for (const auto& [constraint, condition] : before.definition->Constraints()) {
    if (Mentions(condition, old.name))
      throw refuse("the constraint " + constraint + " mentions it").Hint("drop that first");
  }
  if (field == nullptr && std::ranges::contains(partitioning, old.id))
    throw refuse("it is partitioned by it");
  if (field == nullptr && std::ranges::contains(clustering, old.id))
    throw refuse("it is clustered by it").Hint("run ALTER TABLE ... CLUSTER BY first");
  if ((field == nullptr || field->name != old.name) && mapping == Mapping::kNone)
    throw NeedsMapping(refuse("it has no column mapping"));
  if (!is_widened) return;
  if (old.type.id == TypeId::kFloat && std::ranges::contains(partitioning, old.id))
    throw refuse("the texts of its partitions would be other numbers as doubles");
  if (!IsOn(configuration(), setting::kTypeWidening))
    throw refuse("it has no type widening")
        .Hint("first SET TBLPROPERTIES ('{}'='true'), which older readers cannot read",
              setting::kTypeWidening);
  // The change is noted on the nearest field of a struct.
  FieldPath owner = PhysicalPath(old_schema, old.id);
  FieldPath inside;
  while (owner.size() > 1 &&
         FindPhysical(old_schema, std::span(owner).first(owner.size() - 1))->type.id !=
             TypeId::kStruct) {
    inside.insert(inside.begin(), owner.back());
    owner.pop_back();
  }
  Json change = {{"fromType", TypeName(old.type)}, {"toType", TypeName(field->type)}};
  if (!inside.empty()) change["fieldPath"] = Join(inside, ".");
  annotations[owner]["delta.typeChanges"].push_back(std::move(change));
}

void Proposal::CheckLayout() const {
  if (!partitioning.empty() && !clustering.empty())
    throw Invalid("a Delta table cannot be both partitioned and clustered")
        .Hint("cluster by the partition columns too");
  if (partitioning.size() == schema.fields.size())
    throw Invalid("a Delta table needs a column that it is not partitioned by");
  if (!IsOn(metadata.configuration, setting::kChangeFeed)) return;
  for (const char* reserved : {"_change_type", "_commit_version", "_commit_timestamp"}) {
    if (FindByName(schema.fields, reserved) != nullptr)
      throw Invalid("\"{}\" is the name of a column of the change data feed", reserved)
          .Hint("give the column another name");
  }
}

void Proposal::NameFields(std::vector<Field>& fields, bool are_members, Mapping mapping) {
  for (Field& field : fields) {
    if (are_members && field.stored.name.empty()) {
      if (mapping == Mapping::kNone &&
          field.name.find_first_of(" ,;{}()\n\t=") != std::string::npos)
        throw NeedsMapping(
            Invalid("without column mapping, a Delta column cannot be named \"{}\"", field.name));
      const bool is_plain = mapping == Mapping::kNone || HasView(configuration(), "hudi");
      field.stored.name = is_plain ? field.name : "col-" + NewUuid();
    }
    NameFields(field.type.fields, field.type.id == TypeId::kStruct, mapping);
  }
}

// The parts of lists and maps get ids only where no file has been written without them.
void Proposal::NumberFields(std::vector<Field>& fields, bool are_members) {
  for (Field& field : fields) {
    if (field.id >= kFirstMadeUpId &&
        (are_members || before.files.empty() || before.definition->mapping == Mapping::kNone))
      field.id = ++last_id;
    NumberFields(field.type.fields, field.type.id == TypeId::kStruct);
  }
}

Actions Proposal::Settle() {
  const Mapping mapping = ChooseMapping();
  Validate(schema);
  if (!is_replaced)
    ForEachField(before.definition->schema->fields,
                 [&](const Field& old) { CheckKeptColumn(old, mapping); });
  CheckLayout();
  NameFields(schema.fields, /*are_members=*/true, mapping);

  metadata.partition_columns.clear();
  for (const FieldId id : partitioning) metadata.partition_columns.push_back(schema.Find(id)->name);
  Json keys = Json::array();
  for (const FieldId id : clustering) keys.push_back(PhysicalPath(schema, id));
  if (mapping != Mapping::kNone) {
    NumberFields(schema.fields, /*are_members=*/true);
    configuration()[std::string(setting::kMaxColumnId)] = std::to_string(last_id);
  }
  // Another engine's text stays as it is unless it has to change.
  if (mapping != before.definition->mapping || schema.fields != before.definition->schema->fields)
    metadata.schema = ToSchemaString(schema, annotations, mapping);

  Actions actions;
  if (!clustering.empty()) {
    AddFeature(protocol, "domainMetadata");
    AddFeature(protocol, "clustering");
  }
  if (const Domain domain{Json{{"clusteringColumns", keys}}.dump()};
      clustering != before.clustering())
    actions.domains[kClusteringDomain] = domain;
  ForEachField(schema.fields, [&](const Field& field) {
    if (field.type.id == TypeId::kTimestamp) AddFeature(protocol, "timestampNtz");
  });
  if (std::ranges::any_of(schema.fields, &Field::required)) AddFeature(protocol, "invariants");
  Honour(configuration(), protocol);
  if (protocol != before.definition->protocol) actions.protocol = protocol;
  if (metadata != before.definition->metadata) actions.metadata = metadata;
  return actions;
}

}  // namespace tarn::delta
