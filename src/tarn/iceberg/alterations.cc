#include "tarn/iceberg/alterations.h"

#include <algorithm>
#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/table/schema_evolution.h"

namespace tarn::iceberg {
namespace {

void RequireVersion3For(const Schema& schema, int format_version) {
  if (format_version >= 3) return;
  ForEachField(schema.fields, [](const Field& field) {
    const bool has_default = !field.write_default.is_null();
    if (has_default || field.type.has_nanos() || field.type.id == TypeId::kUnknown) {
      throw Unsupported("column \"{}\" needs format version 3 for its {}", field.name,
                        has_default ? "default" : "type " + ToString(field.type))
          .Hint("set TBLPROPERTIES ('format-version'='3')");
    }
  });
}

// Adds the names that fields have now, so that files without ids are still understood.
void Remap(NameMapping& mapping, const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    auto entry = std::ranges::find(mapping, field.id, &MappedField::id);
    const auto has_name = [&](const MappedField& other) {
      return std::ranges::contains(other.names, field.name);
    };
    if (std::ranges::none_of(mapping, has_name)) {
      if (entry == mapping.end()) entry = mapping.insert(entry, {field.id});
      entry->names.push_back(field.name);
    }
    if (entry != mapping.end()) Remap(entry->fields, field.type.fields);
  }
}

std::string DefaultName(const Term& term) {
  std::string column = Join(term.column, ".");
  switch (term.transform.kind) {
    case Transform::kIdentity: return column;
    case Transform::kBucket: return column + "_bucket";
    case Transform::kTruncate: return column + "_trunc";
    default: return column + "_" + term.transform.Name();
  }
}

class Alterer {
 public:
  Alterer(Draft& draft, TableName name, int64_t now_ms)
      : draft_(draft), table_(draft.metadata()), name_(std::move(name)), now_ms_(now_ms) {}

  void operator()(const alter::AddColumn& change) {
    FieldId last_id = table_.last_column_id;
    EvolveSchema(change, last_id);
  }
  void operator()(const alter::MergeColumns& change) {
    FieldId last_id = table_.last_column_id;
    EvolveSchema(change, last_id);
  }
  void operator()(const alter::DropColumn& change) { EvolveSchema(change); }
  void operator()(const alter::ChangeColumn& change) { EvolveSchema(change, name_); }
  void operator()(const alter::SetIdentifiers& change) { EvolveSchema(change); }

  void operator()(const alter::ChangePartitioning& change) {
    PartitionSpec spec = table_.spec();
    // Version 1 left these in place of dropped fields.
    std::erase_if(spec.fields, [](const PartitionField& field) {
      return field.transform.kind == Transform::kVoid;
    });
    if (const auto& term = change.drop) {
      const Field* source = table_.schema().Find(term->column);
      const bool may_be_name = term->transform.kind == Transform::kIdentity;
      if (std::erase_if(spec.fields, [&](const PartitionField& field) {
            return (may_be_name && EqualsIgnoreCase(field.name, DefaultName(*term))) ||
                   (source != nullptr && field.source == source->id &&
                    field.transform == term->transform);
          }) == 0) {
        throw NotFound("{} has no partition field {}", name_.ToString(), DefaultName(*term))
            .Hint("SHOW CREATE TABLE lists its partition fields");
      }
    }
    if (change.add) AddPartitionField(spec, *change.add);
    SetSpec(std::move(spec));
  }

  void operator()(const alter::SetSortOrder& change) {
    SortOrder order;
    for (const Term& term : change.terms) {
      order.fields.push_back(
          {BindTerm(table_.schema(), term).id, term.transform, term.descending, term.nulls_first});
    }
    Apply(update::AddSortOrder{std::move(order)});
    Apply(update::SetDefaultSortOrder{kLastAdded});
  }

  void operator()(const alter::SetClustering& change) {
    std::vector<std::string> ids;
    for (const FieldId id : BindClustering(table_.schema(), change.columns))
      ids.push_back(std::to_string(id));
    const std::string key(property::kClusteringIds);
    if (!ids.empty()) {
      Apply(update::SetProperties{{{key, Join(ids, ",")}}});
    } else if (table_.properties.contains(key)) {
      Apply(update::RemoveProperties{{key}});
    }
  }

  void operator()(const alter::SetConstraint&) {
    throw Unsupported("{} is an Iceberg table, whose only constraint is NOT NULL",
                      name_.ToString());
  }

  void operator()(const alter::SetProperties& change) {
    Properties set = change.set;
    TakeTableType(set, kFormat);
    if (set.contains(property::kFormatVersion)) {
      const auto version = static_cast<int>(GetNumber(set, property::kFormatVersion, 0));
      if (version == 1)
        throw Unsupported("Tarn does not write format version 1").Hint("use version 2 or 3");
      if (table_.uuid.empty()) Apply(update::AssignUuid{NewUuid()});
      Apply(update::UpgradeFormatVersion{version});
      set.erase(std::string(property::kFormatVersion));
    }
    Apply(update::SetProperties{std::move(set)});
    Apply(update::RemoveProperties{change.unset});
  }

  void operator()(const alter::SetRef& change) {
    const auto old = table_.refs.find(change.name);
    if (old != table_.refs.end() ? old->second.is_branch != change.is_branch
                                 : change.name == kMainBranch && !change.is_branch) {
      throw Invalid("\"{}\" of {} is a {}", change.name, name_.ToString(),
                    change.is_branch ? "tag" : "branch");
    }
    Apply(update::SetSnapshotRef{
        change.name, SnapshotRef{change.snapshot.value(), change.is_branch, change.max_ref_age_ms,
                                 change.max_snapshot_age_ms, change.min_snapshots}});
  }

  void operator()(const alter::DropRef& change) {
    if (change.name == kMainBranch)
      throw Invalid("cannot drop the main branch of {}", name_.ToString());
    Apply(update::RemoveSnapshotRef{change.name});
  }

  void operator()(const alter::Expire& change) {
    for (const std::string& ref : change.refs) (*this)(alter::DropRef{ref});
    Apply(update::RemoveSnapshots{change.snapshots});
    draft_.RequireRefsHold();
  }

  void operator()(const alter::MoveBranch& change) {
    const auto old = table_.refs.find(change.name);
    SnapshotRef ref = old == table_.refs.end() ? SnapshotRef() : old->second;
    if (!ref.is_branch)
      throw Invalid("\"{}\" of {} is a tag, not a branch", change.name, name_.ToString());
    if (change.only_forward && old != table_.refs.end() &&
        !std::ranges::contains(table_.Ancestors(change.snapshot), ref.snapshot, &Snapshot::id)) {
      throw Invalid(
          "cannot fast-forward \"{}\" of {}: its snapshot {} is not an ancestor of snapshot {}",
          change.name, name_.ToString(), ref.snapshot, change.snapshot)
          .Hint(
              "it has commits that the other branch lacks; branch from it again and repeat the "
              "changes");
    }
    ref.snapshot = change.snapshot;
    Apply(update::SetSnapshotRef{change.name, ref});
  }

  void operator()(const alter::Replace& change) {
    const TableDefinition& definition = change.definition;
    (*this)(alter::SetProperties{definition.properties});
    Schema schema{.fields = definition.columns};
    FieldId last_id = table_.last_column_id;
    AssignFieldIds(schema.fields, last_id);
    if (!table_.schemas.empty()) KeepIds(schema.fields, table_.schema().fields);
    SetSchema(std::move(schema));
    PartitionSpec spec;
    for (const Term& term : definition.partitioning) AddPartitionField(spec, term);
    SetSpec(std::move(spec));
    (*this)(alter::SetSortOrder{});
    (*this)(alter::SetClustering{definition.clustering});
  }

 private:
  void Apply(Update update) { draft_.Apply(std::move(update), now_ms_); }

  // Branches are read with the current schema, so a column that stays keeps its id.
  static void KeepIds(std::vector<Field>& fields, const std::vector<Field>& old_fields) {
    for (Field& field : fields) {
      const Field* old = FindByName(old_fields, field.name);
      if (old == nullptr) continue;
      if (field.type.is_nested() ? field.type.id != old->type.id
                                 : !CanPromote(old->type, field.type))
        continue;
      field.id = old->id;
      KeepIds(field.type.fields, old->type.fields);
    }
  }

  template <typename... Args>
  void EvolveSchema(Args&&... args) {
    Schema schema = table_.schema();
    Evolve(schema, std::forward<Args>(args)...);
    const auto require = [&](FieldId source, std::string_view use, std::string_view way_out) {
      if (schema.Find(source) != nullptr || table_.schema().Find(source) == nullptr) return;
      throw Invalid("cannot drop column \"{}\": {} is {} by it",
                    Join(table_.schema().PathOf(source), "."), name_.ToString(), use)
          .Hint("run ALTER TABLE ... {} first", way_out);
    };
    for (const PartitionField& field : table_.spec().fields) {
      require(field.source, "partitioned", "DROP PARTITION FIELD");
      RequireFreeName(schema, field);
    }
    for (const SortField& field : table_.sort_order().fields)
      require(field.source, "sorted", "WRITE UNORDERED");
    for (const FieldId key : ClusteringOf(table_)) require(key, "clustered", "CLUSTER BY");
    SetSchema(std::move(schema));
  }

  void SetSchema(Schema schema) {
    Validate(schema);
    RequireVersion3For(schema, table_.format_version);
    schema.id = -1;
    Apply(update::AddSchema{std::make_shared<Schema>(std::move(schema))});
    Apply(update::SetCurrentSchema{kLastAdded});
    if (table_.properties.contains(property::kNameMapping)) {
      NameMapping mapping = MappingOf(table_.properties);
      Remap(mapping, table_.schema().fields);
      Apply(update::SetProperties{{{std::string(property::kNameMapping), ToJson(mapping).dump()}}});
    }
  }

  // Iceberg Java cannot load a table whose partition field is named like another column.
  static void RequireFreeName(const Schema& schema, const PartitionField& field) {
    const auto column = std::ranges::find(schema.fields, field.name, &Field::name);
    if (column == schema.fields.end() ||
        (column->id == field.source && field.transform.kind == Transform::kIdentity))
      return;
    throw Invalid("\"{}\" would name both a column and a partition field", field.name)
        .Hint("choose another name; a partition field takes one with AS");
  }

  void AddPartitionField(PartitionSpec& spec, const Term& term) {
    const Field& source = BindTerm(table_.schema(), term);
    Term spelled = term;
    spelled.column = table_.schema().PathOf(source.id);
    PartitionField field{source.id, table_.last_partition_id + 1,
                         term.name.empty() ? DefaultName(spelled) : term.name, term.transform};
    const auto is_same = [&](const PartitionField& other) {
      return other.source == field.source && other.transform == field.transform;
    };
    for (const PartitionField& other : spec.fields) {
      field.id = std::max(field.id, other.id + 1);
      if (is_same(other) || (other.source == source.id && other.transform.is_temporal() &&
                             term.transform.is_temporal())) {
        throw Invalid("the table is already partitioned by {} of \"{}\"", other.transform.Name(),
                      source.name)
            .Hint("use ALTER TABLE ... REPLACE PARTITION FIELD to change it");
      }
    }
    // An id means one source and transform, and a name one id, in all specs.
    for (const auto& [id, old] : table_.specs) {
      for (const PartitionField& other : old.fields) {
        if (is_same(other)) field.id = other.id;
      }
    }
    const auto is_taken = [&](const PartitionSpec& in) {
      return std::ranges::any_of(in.fields, [&](const auto& other) {
        return other.name == field.name && other.id != field.id;
      });
    };
    if (term.name.empty() && term.transform.argument > 0 &&
        (is_taken(spec) || std::ranges::any_of(table_.specs | std::views::values, is_taken))) {
      field.name += fmt::format("_{}", term.transform.argument);
    }
    if (is_taken(spec)) throw Invalid("there already is a partition field \"{}\"", field.name);
    RequireFreeName(table_.schema(), field);
    spec.fields.push_back(std::move(field));
  }

  void SetSpec(PartitionSpec spec) {
    spec.id = -1;
    Apply(update::AddSpec{std::move(spec)});
    Apply(update::SetDefaultSpec{kLastAdded});
  }

  Draft& draft_;
  const TableMetadata& table_;
  TableName name_;
  int64_t now_ms_;
};

}  // namespace

std::vector<FieldId> ClusteringOf(const TableMetadata& table) {
  std::vector<FieldId> keys;
  for (const std::string& id :
       Split(GetText(table.properties, property::kClusteringIds, ""), ',')) {
    // Another engine may have dropped the column.
    if (const auto key = ParseNumber<FieldId>(id); key && table.schema().IsScalar(*key))
      keys.push_back(*key);
  }
  return keys;
}

Properties DefaultProperties() {
  Properties defaults = {{std::string(property::kCodec), "zstd"},
                         {std::string(property::kDeleteAfterCommit), "true"}};
  for (const char* verb : {"delete", "update", "merge"})
    defaults[fmt::format("write.{}.mode", verb)] = "merge-on-read";
  return defaults;
}

void Define(Draft& draft, const TableDefinition& definition, const std::string& uuid) {
  draft.Apply(update::AssignUuid{uuid}, 0);
  draft.Apply(update::SetLocation{definition.location}, 0);
  draft.Apply(update::SetProperties{DefaultProperties()}, 0);
  Alter(draft, alter::Replace{definition}, {}, 0);
}

void Alter(Draft& draft, const Alteration& alteration, const TableName& name, int64_t now_ms) {
  std::visit(Alterer(draft, name, now_ms), alteration);
}

}  // namespace tarn::iceberg
