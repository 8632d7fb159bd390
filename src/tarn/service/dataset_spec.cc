#include "tarn/service/dataset_spec.h"

#include <set>

#include "tarn/base/text.h"
#include "tarn/sql/grammar.h"

namespace tarn {
namespace {

void ReadOptimizer(const Form& form, OptimizerType type, Edits& fields) {
  const Form configuration = form.Member("Configuration", {});
  const auto take = [&](const Form& from, const std::string& name) {
    std::optional<std::string> value;
    if (from.Has(name)) value = name == "Columns" ? Join(from.Texts(name), ", ") : from.Text(name);
    if (value && name == "Enabled") value = Lower(*value);
    if (from.Try(name, [&] { CheckOptimizer(type, {.fields = {{name, value}}}); }))
      fields[name] = value;
  };
  if (form.json().contains("Enabled")) take(form, "Enabled");
  for (const auto& member : configuration.json().items()) take(configuration, member.key());
}

// A list with a `Type` in each, or a mapping by type.
void ReadOptimizers(const Form& form, Governance& governance) {
  const auto read = [&](const Form& one, const std::string& type, const char* blamed) {
    one.Try(blamed, [&] {
      const OptimizerType parsed = ParseOptimizerType(SnakeCase(type) == "orphan_file_deletion"
                                                          ? NameOf(OptimizerType::kOrphans)
                                                          : Lower(type));
      FieldsOf(parsed);
      if (governance.optimizers.contains(parsed)) throw Invalid("{} is given twice", type);
      ReadOptimizer(one, parsed, governance.optimizers[parsed]);
    });
  };
  if (!form.Get("Optimizers").is_object()) {
    for (const Form& one : form.Items("Optimizers", {"Type", "Enabled", "Configuration"}))
      read(one, one.Text("Type"), "Type");
    return;
  }
  for (const Form all = form.Member("Optimizers", {}); const auto& member : all.json().items())
    read(all.Member(member.key(), {"Enabled", "Configuration"}), member.key(), "");
}

void ReadColumns(const Form& form, DatasetSpec& spec) {
  if (!form.Has("Columns")) return;
  std::set<std::string> names;
  auto& columns = spec.columns ? *spec.columns : spec.columns.emplace();
  for (const Form& column : form.Items("Columns", {"Name", "Type", "Required", "Comment"})) {
    Field field{.name = column.Required("Name"),
                .required = column.Flag("Required"),
                .doc = column.Text("Comment")};
    const std::string type = column.Required("Type");
    const bool is_new = field.name.empty() || names.insert(Lower(field.name)).second;
    if (!is_new) column.Fail("Name", fmt::format("another column is called {}", field.name));
    if (type.empty() || !column.Try("Type", [&] { field.type = sql::ParseType(type); })) {
      spec.unread_columns.push_back(Lower(field.name));
    } else if (is_new && !field.name.empty()) {
      // One of a template keeps its place.
      const auto old = std::ranges::find(columns, Lower(field.name),
                                         [](const auto& each) { return Lower(each.value.name); });
      auto& place = old != columns.end() ? *old : columns.emplace_back();
      place.value = std::move(field);
      place.field = column.PathOf("");
    }
  }
}

// A dot is a part of the name if a column is called so.
FieldPath ColumnPath(const std::string& name, const DatasetSpec& spec) {
  const bool is_column =
      spec.columns && std::ranges::any_of(*spec.columns, [&](const auto& column) {
        return EqualsIgnoreCase(column.value.name, name);
      });
  return is_column ? FieldPath{name} : Split(name, '.');
}

std::optional<Transform> ReadTransform(const Form& form) {
  const std::string name = Lower(form.Text("Transformation"));
  const Form::Names& names = TransformationNames();
  const auto found =
      name.empty() || name == "identity" ? names.begin() : std::ranges::find(names, name, Lower);
  if (found == names.end()) {
    form.Fail("Transformation", fmt::format("it cannot be {}; it takes {}",
                                            form.Text("Transformation"), Join(names, ", ")));
    return std::nullopt;
  }
  Transform transform{static_cast<Transform::Kind>(found - names.begin())};
  if (transform.kind != Transform::kBucket && transform.kind != Transform::kTruncate) {
    if (form.Has("TransformationInput"))
      form.Fail("TransformationInput", "only Bucket and Truncate take one");
    return transform;
  }
  if (!form.Has("TransformationInput"))
    form.Fail("TransformationInput", *found + " needs a positive whole number here");
  transform.argument = form.Positive("TransformationInput").value_or(1);
  return transform;
}

void ReadLayout(const Form& form, DatasetSpec& spec) {
  if (form.Has("Partitions")) spec.partitions.emplace();
  for (const Form& partition :
       form.Items("Partitions", {"ColumnName", "Transformation", "TransformationInput"})) {
    const std::string column = partition.Required("ColumnName");
    if (const auto transform = ReadTransform(partition); transform && !column.empty())
      spec.partitions->push_back(
          {Term{ColumnPath(column, spec), *transform}, partition.PathOf("")});
  }
  if (form.Has("ClusterBy")) spec.clustering.emplace();
  for (const std::string& column : form.Texts("ClusterBy"))
    spec.clustering->push_back(ColumnPath(column, spec));
}

}  // namespace

Properties Governance::GivenProperties() const {
  Properties given;
  for (const auto& [key, value] : properties) {
    if (value) given[key] = *value;
  }
  return given;
}

void Governance::Supersede(const Governance& earlier) {
  for (const auto& [key, value] : earlier.properties) properties[key];
  for (const auto& [type, fields] : earlier.optimizers) {
    for (const auto& [name, value] : fields) optimizers[type][name];
  }
}

TableDefinition DatasetSpec::Definition() const {
  TableDefinition definition{.properties = governance.GivenProperties(),
                             .clustering = clustering.value_or(std::vector<FieldPath>()),
                             .usual_partitioning = usual_partitioning};
  for (size_t i = 0; columns && i < columns->size(); ++i)
    definition.columns.push_back((*columns)[i].value);
  for (size_t i = 0; partitions && i < partitions->size(); ++i)
    definition.partitioning.push_back((*partitions)[i].value);
  if (!format.empty()) definition.properties[std::string(property::kTableType)] = format;
  return definition;
}

const Form::Names& GovernanceFields() {
  static const Form::Names fields = {"Properties", "Owner", "Sensitivity", "Optimizers"};
  return fields;
}

const Form::Names& DatasetFields() {
  static const Form::Names fields = [] {
    Form::Names all = {"Format", "Template", "Columns", "Partitions", "ClusterBy"};
    std::ranges::copy(GovernanceFields(), std::back_inserter(all));
    return all;
  }();
  return fields;
}

const Form::Names& TransformationNames() {
  // In the order of Transform::Kind.
  static const Form::Names names = {"None", "Year", "Month", "Day", "Hour", "Bucket", "Truncate"};
  return names;
}

Governance ReadGovernance(const Form& form, bool is_table) {
  Governance governance;
  for (const auto& [key, value] : form.Settings("Properties")) {
    form.Try("Properties." + key, [&] {
      if (IsBookkeeping(key)) throw Invalid("Tarn sets this property itself");
      if (StoredKey(key) == property::kTableType) throw Invalid("give the Format instead");
      if (!value || !is_table) {
        governance.properties[is_table ? StoredKey(key) : key] = value;
      } else {
        for (const auto& [stored, text] : NormalizeProperties({{key, *value}}))
          governance.properties[stored] = text;
      }
    });
  }
  for (const auto& [field, key] : kGovernanceKeys) {
    if (!form.json().contains(field)) continue;
    const std::string text = form.Text(field);
    governance.properties[std::string(key)] = text.empty() ? std::nullopt : std::optional(text);
  }
  ReadOptimizers(form, governance);
  return governance;
}

DatasetSpec ReadDataset(const Form& form, const TemplateSource& templates) {
  DatasetSpec spec;
  if (const std::string name = form.Text("Template"); !name.empty()) {
    const bool is_found = form.Try("Template", [&] {
      spec =
          ReadDataset({templates(name), form.PathOf("Template"), form.problems(), {}}, templates);
    });
    if (!is_found) spec.unread_columns.emplace_back();
  }
  if (const std::string format = Lower(form.Text("Format"));
      format == "iceberg" || format == "delta") {
    spec.format = format;
  } else if (!format.empty()) {
    form.Fail("Format", fmt::format("it cannot be {}; it takes iceberg or delta", format));
  }
  ReadColumns(form, spec);
  ReadLayout(form, spec);
  const Governance own = ReadGovernance(form, /*is_table=*/true);
  for (const auto& [key, value] : own.properties) spec.governance.properties[key] = value;
  for (const auto& [type, fields] : own.optimizers) {
    for (const auto& [name, value] : fields) spec.governance.optimizers[type][name] = value;
  }
  return spec;
}

}  // namespace tarn
