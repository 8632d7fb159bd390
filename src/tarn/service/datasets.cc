#include "tarn/service/datasets.h"

#include "tarn/base/text.h"
#include "tarn/maintenance/clustering.h"

namespace tarn {
namespace {

bool IsSameNumber(const std::string& a, const std::string& b) {
  const auto number = ParseNumber<double>(a);
  return a.size() < 16 && number && number == ParseNumber<double>(b);
}

void CheckCompaction(const Table& table, const Governance& governance, const Form& form) {
  const auto found = governance.optimizers.find(OptimizerType::kCompaction);
  if (found == governance.optimizers.end()) return;
  Edits fields = found->second;
  if (!fields["Columns"]) return;
  form.Try("Optimizers", [&] {
    Clustering::Of(table, ParseStrategy(fields["Strategy"].value_or("auto")), *fields["Columns"]);
  });
}

// Each format has rules of its own, so the parts of a definition that was refused are tried in
// turn.
void BlameParts(const std::function<void(const TableDefinition&)>& attempt, const DatasetSpec& spec,
                const Form& form) {
  const auto fits = [&](const std::string& field, const TableDefinition& definition) {
    return form.problems().Try(field, [&] { attempt(definition); });
  };
  const Field placeholder{.name = "tarn_placeholder", .type = {TypeId::kInt}};
  TableDefinition sound{{placeholder}};
  if (!spec.format.empty()) sound.properties[std::string(property::kTableType)] = spec.format;
  const auto add = [&](const std::string& field, const auto& change) {
    TableDefinition more = sound;
    change(more);
    if (fits(field, more)) sound = std::move(more);
  };
  // Some properties need others, so they are judged together.
  add(form.PathOf("Properties"),
      [&](auto& more) { more.properties = spec.Definition().properties; });
  std::vector<std::string> unread = spec.unread_columns;
  for (const auto& [column, field] : *spec.columns) {
    if (fits(field, {{placeholder, column}, {}, sound.properties})) {
      sound.columns.push_back(column);
    } else {
      unread.push_back(Lower(column.name));
    }
  }
  Schema schema{.fields = {sound.columns.begin() + 1, sound.columns.end()}};
  FieldId last_id = 0;
  AssignFieldIds(schema.fields, last_id);
  const auto can_judge = [&](const FieldPath& column) {
    return !std::ranges::contains(unread, Lower(column[0])) && !std::ranges::contains(unread, "");
  };
  for (size_t i = 0; spec.partitions && i < spec.partitions->size(); ++i) {
    const auto& [term, field] = (*spec.partitions)[i];
    if (!can_judge(term.column)) continue;
    if (form.problems().Try(field + ".ColumnName", [&] { schema.Get(term.column); }))
      add(field + ".Transformation", [&](auto& more) { more.partitioning.push_back(term); });
  }
  if (spec.clustering && std::ranges::all_of(*spec.clustering, can_judge))
    add(form.PathOf("ClusterBy"), [&](auto& more) { more.clustering = *spec.clustering; });
}

}  // namespace

bool KeepsLess(const std::optional<std::string>& before, const std::optional<std::string>& after) {
  const auto old = ParseNumber<double>(before.value_or(""));
  const auto next = ParseNumber<double>(after.value_or(""));
  if (!old || !next) return true;
  // Kafka's -1 stands for no limit.
  return *next >= 0 && (*old < 0 || *next < *old);
}

Edits CompareSettings(const Edits& edits, const Properties& current, std::string_view prefix,
                      const std::function<bool(const std::string&)>& guards_data,
                      std::vector<Difference>& differences, bool has_numbers) {
  Edits changes;
  for (const auto& [key, value] : edits) {
    const auto old = current.contains(key) ? std::optional(current.at(key)) : std::nullopt;
    if (old == value || (has_numbers && old && value && IsSameNumber(*old, *value))) continue;
    changes[key] = value;
    differences.push_back({fmt::format("{}{}: {} -> {}", prefix, key, old.value_or("(not set)"),
                                       value.value_or("(not set)")),
                           guards_data && guards_data(key)});
  }
  return changes;
}

OptimizerEdits::OptimizerEdits(const Catalog& catalog, const Scope& scope, const Table* table,
                               const Governance& wanted, bool holds_data,
                               std::vector<Difference>& differences) {
  for (const auto& [type, fields] : wanted.optimizers) {
    const auto keeps_less = [&](const std::string& name) {
      if (!holds_data || (type != OptimizerType::kRetention && type != OptimizerType::kOrphans))
        return false;
      const Optimizer now = Optimizer::Of(catalog, scope, table, type);
      if (name == "Enabled") return !now.is_enabled && fields.at(name) != "false";
      return (name.ends_with("RetentionDays") || name == "SnapshotsToRetain") &&
             KeepsLess(now.Text(name), fields.at(name));
    };
    Edits changes =
        CompareSettings(fields, catalog.optimizers().Fields(scope, NameOf(type)),
                        NameOf(type) + " ", keeps_less, differences, /*has_numbers=*/true);
    if (!changes.empty()) edits_[type] = std::move(changes);
  }
}

void OptimizerEdits::Apply(const Catalog& catalog, const Scope& scope, const Table* table) const {
  for (const auto& [type, fields] : edits_)
    ChangeOptimizer(catalog, scope, table, type, {.fields = fields});
}

TablePtr StageDataset(const Catalog& catalog, const TableName& name, const DatasetSpec& spec,
                      const Form& form) {
  const size_t known = form.problems().all().size();
  if (!spec.columns || spec.columns->empty()) {
    if (spec.unread_columns.empty() && (!form.Has("Columns") || form.Get("Columns").empty()))
      form.Fail("Columns", "a new table needs columns, or a Template that has them");
    return nullptr;
  }
  TablePtr table;
  Problems whole;
  if (whole.Try("", [&] { table = catalog.NewTable(name, spec.Definition()); })) {
    if (spec.unread_columns.empty()) CheckCompaction(*table, spec.governance, form);
    return table;
  }
  BlameParts([&](const TableDefinition& part) { catalog.NewTable(name, part); }, spec, form);
  if (form.problems().all().size() == known && spec.unread_columns.empty())
    form.Fail("", whole.all()[0].message);
  return nullptr;
}

TablePtr CreateDataset(const Catalog& catalog, const TableName& name,
                       const TableDefinition& definition, const Governance& governance) {
  if (catalog.names().Find(name))
    throw Error(ErrorKind::kAlreadyExists, "{} already exists", name.ToString());
  const TablePtr table = catalog.NewTable(name, definition);
  catalog.names().CreateNamespace(name.space, {});
  // First, so that the table is never without them. Whoever creates it chooses how it starts.
  std::vector<Difference> unused;
  OptimizerEdits(catalog, Scope::Of(*table), table.get(), governance, false, unused)
      .Apply(catalog.Unchecked(), Scope::Of(*table), table.get());
  return catalog.Commit(table);
}

// Stages each alteration as it is found, so that the table's own rules judge it.
class DatasetChange::Stager {
 public:
  Stager(const Catalog& catalog, DatasetChange& change, const Drops& drops, const Form& form)
      : catalog_(catalog), change_(change), staged_(change.table_), drops_(drops), form_(form) {}

  void Run(const DatasetSpec& spec) {
    if (!spec.format.empty() && spec.format != staged_->format())
      form_.Fail("Format", fmt::format("the table's format is {}; `tarn migrate rewrite` makes a "
                                       "copy in the other",
                                       staged_->format()));
    // Properties may allow what follows, and a column can go only once no partition uses it.
    SetProperties(spec.governance.properties);
    const TableDefinition wanted = spec.Definition();
    const Schema before = staged_->schema();
    for (size_t i = 0; i < wanted.columns.size(); ++i)
      MatchField(before.fields, wanted.columns[i], {}, (*spec.columns)[i].field);
    if (spec.partitions) SetPartitions(*spec.partitions);
    if (spec.clustering) SetClustering(*spec.clustering);
    if (spec.columns && spec.unread_columns.empty())
      DropOthers(before.fields, wanted.columns, {}, form_.PathOf("Columns"));
    if (spec.unread_columns.empty()) CheckCompaction(*staged_, spec.governance, form_);
  }

 private:
  bool Stage(const std::string& field, const Alteration& alteration, const Difference& difference) {
    if (!form_.problems().Try(field, [&] { staged_ = staged_->Stage(alteration); })) return false;
    change_.alterations_.push_back(alteration);
    if (!difference.text.empty()) change_.differences_.push_back(difference);
    return true;
  }

  static FieldPath Below(FieldPath path, const std::string& name) {
    path.push_back(name);
    return path;
  }

  // A format may store a value differently, so what counts is what staging it changes.
  void SetProperties(const Edits& edits) {
    const Properties before = staged_->ShownProperties();
    std::vector<Difference> unused;
    alter::SetProperties change;
    for (const auto& [key, value] : CompareSettings(edits, before, "", {}, unused)) {
      if (value) change.set[key] = *value;
      if (!value) change.unset.push_back(key);
    }
    if (unused.empty() || !Stage(form_.PathOf("Properties"), change, {})) return;
    Edits after;
    for (const auto& [key, value] : before) after[key];
    for (const auto& [key, value] : staged_->ShownProperties()) after[key] = value;
    const auto keeps_less = [&](const std::string& key) {
      return KeepsLessHistory(key, after[key]);
    };
    if (CompareSettings(after, before, "property ", keeps_less, change_.differences_).empty())
      change_.alterations_.pop_back();
  }

  bool KeepsLessHistory(const std::string& key, const std::optional<std::string>& value) const {
    const Table& table = *change_.table_;
    if (table.is_blank()) return false;
    if (key == property::kGcEnabled) return !GetFlag(table.properties(), key, true);
    for (const auto retention :
         {&WriteRules::file_retention_ms, &WriteRules::history_retention_ms}) {
      if (key.ends_with("RetentionDuration") &&
          staged_->rules().*retention < table.rules().*retention)
        return true;
    }
    if (!key.starts_with("history.expire.")) return false;
    const RetentionPolicy now =
        Optimizer::Of(catalog_, table, OptimizerType::kRetention).retention(table);
    return KeepsLess(key == property::kMaxSnapshotAge ? std::to_string(now.max_snapshot_age_ms)
                     : key == property::kMinSnapshots ? std::to_string(now.min_snapshots)
                                                      : GetText(table.properties(), key, ""),
                     value);
  }

  void MatchField(std::span<const Field> stored, const Field& wanted, const FieldPath& parent,
                  const std::string& field) {
    const FieldPath path = Below(parent, wanted.name);
    const std::string name = Join(path, ".");
    const Field* old = FindByName(stored, wanted.name);
    if (old == nullptr) {
      Stage(field, alter::AddColumn{parent, wanted},
            {fmt::format("add column {} {}", name, ToString(wanted.type))});
      return;
    }
    if (old->type.is_nested() && old->type.id == wanted.type.id) {
      for (const Field& inner : wanted.type.fields)
        MatchField(old->type.fields, inner, path, field);
      DropOthers(old->type.fields, wanted.type.fields, path, field);
    } else if (ToString(old->type) != ToString(wanted.type)) {
      Stage(field + ".Type", alter::ChangeColumn{.column = path, .type = wanted.type},
            {fmt::format("column {}: {} -> {}", name, ToString(old->type), ToString(wanted.type))});
    }
    // The name of a type says neither of these about the fields inside it.
    if (!parent.empty()) return;
    if (old->required != wanted.required)
      Stage(field + ".Required", alter::ChangeColumn{.column = path, .required = wanted.required},
            {fmt::format("column {}: no longer required", name), /*destroys=*/true});
    if (!wanted.doc.empty() && old->doc != wanted.doc)
      Stage(field, alter::ChangeColumn{.column = path, .doc = wanted.doc},
            {fmt::format("column {}: comment \"{}\"", name, wanted.doc)});
  }

  void DropOthers(std::span<const Field> stored, std::span<const Field> wanted,
                  const FieldPath& parent, const std::string& field) {
    for (const Field& old : stored) {
      const FieldPath path = Below(parent, old.name);
      if (FindByName(wanted, old.name) == nullptr && drops_(path))
        Stage(field, alter::DropColumn{path},
              {"drop column " + Join(path, "."), /*destroys=*/true});
    }
  }

  void SetPartitions(const std::vector<DatasetSpec::From<Term>>& wanted) {
    const std::vector<Term> stored = PartitionTerms(*staged_);
    const auto key = [](const Term& term) { return Lower(TermText(term)); };
    for (const Term& term : stored) {
      if (!std::ranges::contains(wanted, key(term),
                                 [&](const auto& each) { return key(each.value); }))
        Stage(form_.PathOf("Partitions"), alter::ChangePartitioning{.drop = term},
              {"stop partitioning by " + TermText(term)});
    }
    for (const auto& [term, field] : wanted) {
      if (!std::ranges::contains(stored, key(term), key))
        Stage(field, alter::ChangePartitioning{.add = term}, {"partition by " + TermText(term)});
    }
  }

  void SetClustering(const std::vector<FieldPath>& wanted) {
    std::vector<std::string> before;
    for (const FieldId key : staged_->clustering())
      before.push_back(Join(staged_->schema().PathOf(key), "."));
    std::vector<std::string> after;
    after.reserve(wanted.size());
    for (const FieldPath& column : wanted) after.push_back(Join(column, "."));
    if (!std::ranges::equal(before, after, EqualsIgnoreCase))
      Stage(form_.PathOf("ClusterBy"), alter::SetClustering{wanted},
            {fmt::format("cluster by: ({}) -> ({})", Join(before, ", "), Join(after, ", "))});
  }

  const Catalog& catalog_;
  DatasetChange& change_;
  TablePtr staged_;
  const Drops& drops_;
  const Form& form_;
};

DatasetChange::DatasetChange(const Catalog& catalog, TablePtr table, const DatasetSpec& spec,
                             const Drops& drops, const Form& form)
    : table_(std::move(table)) {
  Stager(catalog, *this, drops, form).Run(spec);
  optimizers_.emplace(catalog, Scope::Of(*table_), table_.get(), spec.governance,
                      !table_->is_blank(), differences_);
}

TablePtr DatasetChange::Apply(const Catalog& catalog) const {
  if (!optimizers_->empty()) catalog.caller().Require(Privilege::kManage, table_->name());
  TablePtr table = table_;
  for (const Alteration& alteration : alterations_) table = table->Stage(alteration);
  // A new constraint would have to be held against the rows.
  if (table->rules().constraints != table_->rules().constraints)
    throw Unsupported("cannot change the constraints of {} here", table->name().ToString())
        .Hint("use ALTER TABLE ... ADD CONSTRAINT");
  if (!alterations_.empty()) table = catalog.Commit(table);
  optimizers_->Apply(catalog, Scope::Of(*table), table.get());
  return table;
}

}  // namespace tarn
