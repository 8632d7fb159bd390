#include "tarn/service/dataset_json.h"

#include <cmath>

#include "tarn/base/text.h"
#include "tarn/maintenance/clustering.h"

namespace tarn {

Governance GovernanceOf(const Catalog& catalog, const Scope& scope, const Properties& properties) {
  Governance governance{{properties.begin(), properties.end()}};
  for (const OptimizerType type : kOptimizerTypes) {
    const Properties own = catalog.optimizers().Fields(scope, NameOf(type));
    if (!own.empty()) governance.optimizers[type] = {own.begin(), own.end()};
  }
  return governance;
}

DatasetSpec SpecOf(const Catalog& catalog, const Table& table) {
  Properties properties = table.ShownProperties();
  // Another engine may have set what Tarn would refuse.
  std::erase_if(properties, [](const auto& entry) {
    Properties stored;
    Problems().Try("", [&] { stored = NormalizeProperties({entry}); });
    return IsBookkeeping(entry.first) || !stored.contains(entry.first) ||
           entry.first == property::kNameMapping || entry.first == property::kTableType;
  });
  DatasetSpec spec{.format = std::string(table.format()),
                   .governance = GovernanceOf(catalog, Scope::Of(table), properties)};
  spec.columns.emplace();
  spec.partitions.emplace();
  spec.clustering.emplace();
  for (const Field& field : table.schema().fields) spec.columns->push_back({field});
  for (const Term& term : PartitionTerms(table)) spec.partitions->push_back({term});
  for (const FieldId key : table.clustering())
    spec.clustering->push_back(table.schema().PathOf(key));
  return spec;
}

std::vector<Term> PartitionTerms(const Table& table) {
  std::vector<Term> terms;
  for (const PartitionField& field : table.spec().fields) {
    if (field.transform.kind != Transform::kVoid)
      terms.push_back({table.schema().PathOf(field.source), field.transform});
  }
  return terms;
}

std::string TermText(const Term& term) { return term.transform.Of(Join(term.column, ".")); }

nlohmann::json OptimizerValue(const OptimizerField& field, const std::string& text) {
  if (field.kind == OptimizerField::kStrategy) return text;
  if (field.kind == OptimizerField::kFlag) return text == "true";
  if (field.kind == OptimizerField::kColumns) return SplitColumns(text);
  const double number = ParseNumber<double>(text).value();
  return number == std::floor(number) && number < 1e18
             ? nlohmann::json(static_cast<int64_t>(number))
             : nlohmann::json(number);
}

nlohmann::json SpecJson(const Governance& governance) {
  nlohmann::json json = {{"Optimizers", nlohmann::json::array()}};
  for (auto [type, fields] : governance.optimizers) {
    auto& one = json["Optimizers"].emplace_back(nlohmann::json{{"Type", NameOf(type)}});
    if (const auto& flag = fields["Enabled"]) one["Enabled"] = flag == "true";
    for (const OptimizerField& field : FieldsOf(type)) {
      if (const auto& value = fields[std::string(field.name)])
        one["Configuration"][field.name] = OptimizerValue(field, *value);
    }
  }
  Properties properties = governance.GivenProperties();
  for (const auto& [field, key] : kGovernanceKeys) {
    if (!GetText(properties, key, "").empty())
      json[field] = properties.extract(std::string(key)).mapped();
  }
  json["Properties"] = properties;
  return json;
}

nlohmann::json SpecJson(const DatasetSpec& spec) {
  nlohmann::json json = SpecJson(spec.governance);
  if (!spec.format.empty()) json["Format"] = spec.format;
  json["Columns"] = json["Partitions"] = json["ClusterBy"] = nlohmann::json::array();
  const TableDefinition definition = spec.Definition();
  for (const Field& field : definition.columns) {
    auto& column = json["Columns"].emplace_back(nlohmann::json{
        {"Name", field.name}, {"Type", ToString(field.type)}, {"Required", field.required}});
    if (!field.doc.empty()) column["Comment"] = field.doc;
  }
  for (const Term& term : definition.partitioning) {
    const Transform& transform = term.transform;
    auto& partition = json["Partitions"].emplace_back(
        nlohmann::json{{"ColumnName", Join(term.column, ".")},
                       {"Transformation", transform.kind == Transform::kForeign
                                              ? transform.Name()
                                              : TransformationNames()[transform.kind]}});
    if (transform.argument > 0) partition["TransformationInput"] = transform.argument;
  }
  for (const FieldPath& key : definition.clustering) json["ClusterBy"].push_back(Join(key, "."));
  return json;
}

}  // namespace tarn
