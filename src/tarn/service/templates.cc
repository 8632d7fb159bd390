#include "tarn/service/templates.h"

#include <ranges>

#include "tarn/base/text.h"
#include "tarn/service/datasets.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn {
namespace {

const nlohmann::json& BuiltInTemplates() {
  static const auto templates = nlohmann::json::parse(R"({
    "events": {
      "Description": "Things that happened, by day",
      "Columns": [{"Name": "event_id", "Type": "string", "Required": true},
                  {"Name": "event_time", "Type": "timestamptz", "Required": true},
                  {"Name": "event_type", "Type": "string"},
                  {"Name": "user_id", "Type": "string"},
                  {"Name": "attributes", "Type": "map<string, string>"}],
      "Partitions": [{"ColumnName": "event_time", "Transformation": "Day"}]},
    "logs": {
      "Description": "Lines that services log, by hour, with one day of snapshots",
      "Columns": [{"Name": "logged_at", "Type": "timestamptz", "Required": true},
                  {"Name": "service", "Type": "string"},
                  {"Name": "level", "Type": "string"},
                  {"Name": "message", "Type": "string"},
                  {"Name": "trace_id", "Type": "string"}],
      "Partitions": [{"ColumnName": "logged_at", "Transformation": "Hour"}],
      "Optimizers": [{"Type": "compaction", "Configuration": {"SettleHours": 1}},
                     {"Type": "retention", "Configuration": {"SnapshotRetentionDays": 1}}]},
    "metrics": {
      "Description": "Measurements by day, sorted so that one series reads quickly",
      "Columns": [{"Name": "measured_at", "Type": "timestamptz", "Required": true},
                  {"Name": "name", "Type": "string", "Required": true},
                  {"Name": "value", "Type": "double"},
                  {"Name": "labels", "Type": "map<string, string>"}],
      "Partitions": [{"ColumnName": "measured_at", "Transformation": "Day"}],
      "Optimizers": [{"Type": "compaction",
                      "Configuration": {"Strategy": "sort", "Columns": ["name", "measured_at"]}}]},
    "dimension": {
      "Description": "Versions of an entity, with 30 days of snapshots; add its attributes as columns",
      "Columns": [{"Name": "id", "Type": "bigint", "Required": true},
                  {"Name": "valid_from", "Type": "timestamptz", "Required": true},
                  {"Name": "valid_to", "Type": "timestamptz"},
                  {"Name": "is_current", "Type": "boolean", "Required": true}],
      "ClusterBy": ["id"],
      "Optimizers": [{"Type": "retention", "Configuration": {"SnapshotRetentionDays": 30}}]}})");
  return templates;
}

}  // namespace

bool IsBuiltInTemplate(const std::string& name) { return BuiltInTemplates().contains(name); }

std::map<std::string, nlohmann::json> AllTemplates(const Catalog& catalog) {
  std::map<std::string, nlohmann::json> all = BuiltInTemplates();
  for (const auto& [name, spec] : catalog.declarations().Templates())
    all[name] = nlohmann::json::parse(spec);
  return all;
}

TemplateSource SourceOf(std::map<std::string, nlohmann::json> templates) {
  return [templates = std::move(templates)](const std::string& name) {
    if (templates.contains(name)) return templates.at(name);
    throw NotFound("there is no template {}", name)
        .Hint("the templates are {}",
              Join(templates | std::views::keys | std::ranges::to<std::vector>(), ", "));
  };
}

const Form::Names& TemplateFields() {
  static const Form::Names fields = [] {
    Form::Names all = DatasetFields();
    std::ranges::replace(all, std::string("Template"), std::string("Description"));
    return all;
  }();
  return fields;
}

void CheckTemplate(const Catalog& catalog, const std::string& name, const Form& spec) {
  spec.problems().Try("Name", [&] {
    CheckSpecName(name);
    if (IsBuiltInTemplate(name))
      throw Invalid("{} is a built-in template", name).Hint("choose another name");
  });
  spec.Text("Description");
  if (spec.Has("Template")) return;
  const DatasetSpec dataset = ReadDataset(spec, {});
  // One without columns holds only settings, for whatever columns its datasets have.
  if (dataset.columns) StageDataset(catalog, {"template", "check"}, dataset, spec);
}

}  // namespace tarn
