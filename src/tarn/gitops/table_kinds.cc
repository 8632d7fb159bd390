// Namespaces, templates and tables.
#include "tarn/base/text.h"
#include "tarn/gitops/kinds.h"
#include "tarn/pipeline/site.h"
#include "tarn/service/templates.h"

namespace tarn::gitops {
namespace {

Step PlanNamespace(Scene& scene, const Resource& resource, Problems& problems) {
  const Catalog& catalog = scene.catalog;
  Governance wanted =
      ReadGovernance({resource.spec, resource.path, problems, GovernanceFields()}, false);
  // A table in it says nothing of what another folder has set on it.
  if (Problems past; !resource.is_implied)
    wanted.Supersede(ReadGovernance({scene.Applied(resource.key), "", past, {}}, false));
  const auto stored = catalog.names().FindNamespace(resource.name);
  const Scope scope = Scope::OfNamespace(stored.value_or(resource.name));
  std::vector<Difference> differences;
  alter::SetProperties change;
  for (const auto& [key, value] : CompareSettings(
           wanted.properties, stored ? catalog.names().PropertiesOf(*stored) : Properties(),
           "property ", {}, differences)) {
    if (value) change.set[key] = *value;
    if (!value) change.unset.push_back(key);
  }
  // One that is hidden from the caller must not show its settings.
  const OptimizerEdits optimizers(catalog, stored ? scope : Scope{scope.on}, nullptr, wanted,
                                  stored.has_value(), differences);
  Step step = Step::Update(std::move(differences), [&catalog, scope, change, optimizers] {
    if (!catalog.names().CreateNamespace(scope.on.space, change.set) &&
        (!change.set.empty() || !change.unset.empty()))
      catalog.names().AlterNamespace(scope.on.space, change);
    optimizers.Apply(catalog, scope, nullptr);
  });
  if (!stored) step.action = Step::kCreate;
  step.on = scope.on;
  return step;
}

Step PruneNamespace(Scene& scene, const std::string& name) {
  const Names names = scene.catalog.names();
  const auto space = names.FindNamespace(name);
  if (!space) return Step::Release("it is gone already");
  const auto stays_below = [&](const std::string& other) {
    return Lower(other).starts_with(name + ".") &&
           !scene.deleted.contains({kind::kNamespace, Lower(other)});
  };
  const auto is_declared_below = [&](const auto& entry) {
    return entry.first.first == kind::kNamespace && stays_below(entry.first.second);
  };
  if (scene.catalog.attachments().Of(*space)) return Step::Release("another catalog keeps it");
  if (!names.List(*space).empty() || std::ranges::any_of(names.Namespaces(), stays_below) ||
      std::ranges::any_of(scene.declared, is_declared_below))
    return Step::Release("it is not empty, and stays");
  return {Step::kDelete, {}, [&scene, space] { scene.catalog.names().DropNamespace(*space); }};
}

Exported ListNamespaces(Scene& scene) {
  Exported all;
  for (const std::string& space : scene.catalog.names().Namespaces()) {
    nlohmann::json spec = SpecJson(GovernanceOf(scene.catalog, Scope::OfNamespace(space),
                                                scene.catalog.names().PropertiesOf(space)));
    // A Catalog document stands for its namespace, but for the optimizers.
    if (!scene.catalog.attachments().Of(space) || spec.contains("Optimizers"))
      all.emplace_back(space, std::move(spec));
  }
  return all;
}

Step PlanTemplate(Scene& scene, const Resource& resource, Problems& problems) {
  CheckTemplate(scene.catalog, resource.name,
                {resource.spec, resource.path, problems, TemplateFields()});
  const auto run = [&] {
    scene.catalog.declarations().SetTemplate(resource.name, resource.spec.dump());
  };
  const auto stored = scene.stored_templates.find(resource.name);
  return CreateOrReplace(stored != scene.stored_templates.end() ? &stored->second : nullptr,
                         resource.spec, run);
}

Step PruneTemplate(Scene& scene, const std::string& name) {
  if (!scene.stored_templates.contains(name)) return Step::Release("it is gone already");
  if (std::ranges::any_of(scene.declared, [&](const auto& entry) {
        return entry.second.spec.value("Template", nlohmann::json()) == name;
      }))
    return Step::Release("a declared table uses it, so it stays");
  return {
      Step::kDelete, {}, [&scene, name] { scene.catalog.declarations().SetTemplate(name, ""); }};
}

Exported ListTemplates(Scene& scene) { return ExportStored(scene.stored_templates); }

// A table that only a topic's `ingest` declares starts as its pipeline would make it.
void StartLike(const pipeline::Spec& writer, DatasetSpec& spec) {
  const TableDefinition definition = pipeline::DefinitionFor(writer);
  spec.columns.emplace();
  for (const Field& column : definition.columns) spec.columns->push_back({column});
  spec.usual_partitioning = definition.usual_partitioning;
  spec.governance.properties.insert(definition.properties.begin(), definition.properties.end());
}

Step PlanNewTable(Scene& scene, const TableName& name, const DatasetSpec& spec, const Form& form) {
  const TablePtr staged = StageDataset(scene.catalog, name, spec, form);
  if (!staged) return {};
  std::vector<std::string> terms;
  for (const Term& term : PartitionTerms(*staged)) terms.push_back(TermText(term));
  Step step{Step::kCreate,
            {{fmt::format("{}, {}{}{}", staged->format(),
                          Counted(std::ssize(staged->schema().fields), "column"),
                          terms.empty() ? "" : ", partitioned by ", Join(terms, ", "))}},
            [&scene, name, spec] {
              CreateDataset(scene.catalog, name, spec.Definition(), spec.governance);
            }};
  std::ignore = OptimizerEdits(scene.catalog, Scope::Of(*staged), staged.get(), spec.governance,
                               false, step.differences);
  return step;
}

Step PlanTableChange(Scene& scene, const Resource& resource, TablePtr table, DatasetSpec spec,
                     const Form& form) {
  Problems past;
  const DatasetSpec earlier =
      ReadDataset({scene.Applied(resource.key), "", past, {}},
                  [&](const std::string&) { return scene.Applied(resource.key, "Base"); });
  // A topic's `ingest` says nothing of what a document of the table's own has set.
  if (!resource.is_implied || scene.Applied(resource.key, "Implied") == true)
    spec.governance.Supersede(earlier.governance);
  // A pipeline adds the columns that its records need, and those are no drift.
  const bool is_fed = !scene.WritersOf(table->name()).empty();
  const Schema once_declared{.fields = earlier.Definition().columns};
  const DatasetChange change(
      scene.catalog, std::move(table), spec,
      [&](const FieldPath& path) { return !is_fed || once_declared.Find(path) != nullptr; }, form);
  return Step::Update(change.differences(), [&scene, change] { change.Apply(scene.catalog); });
}

Step PlanTable(Scene& scene, const Resource& resource, Problems& problems) {
  const TableName name = TableName::Parse(resource.name);
  const Form form(resource.spec, resource.path, problems, DatasetFields());
  DatasetSpec spec = ReadDataset(form, scene.templates);
  Step step;
  if (scene.catalog.names().Find(name)) {
    step = PlanTableChange(scene, resource, scene.catalog.LoadTable(name), std::move(spec), form);
  } else {
    if (resource.is_implied) StartLike(*scene.WritersOf(name).at(0), spec);
    step = PlanNewTable(scene, name, spec, form);
  }
  if (form.Has("Template") && problems.all().empty())
    step.base = scene.templates(form.Text("Template"));
  step.on = name;
  return step;
}

Exported ListTables(Scene& scene) {
  std::vector<Pointer> tables = scene.catalog.names().Tables();
  std::ranges::sort(tables, {}, &Pointer::name);
  Exported all;
  for (const Pointer& pointer : tables) {
    nlohmann::json spec = SpecJson(SpecOf(scene.catalog, *scene.catalog.LoadTable(pointer.name)));
    for (const auto folder :
         {property::kExtraLocations, property::kDataPath, property::kMetadataPath})
      spec["Properties"].erase(std::string(folder));
    // Another engine's table may have a type or a transform that a declaration cannot give.
    for (const char* part : {"Columns", "Partitions"}) {
      Problems problems;
      ReadDataset({{{part, spec[part]}}, "", problems, {}}, {});
      if (!problems.all().empty()) spec.erase(part);
    }
    for (size_t i = 0; spec.contains("Columns") && i < spec["Columns"].size(); ++i) {
      if (spec["Columns"][i]["Required"] == false) spec["Columns"][i].erase("Required");
    }
    all.emplace_back(pointer.name.ToQuoted(), std::move(spec));
  }
  return all;
}

}  // namespace

Kind NamespaceKind() {
  return {kind::kNamespace, false, PlanNamespace, PruneNamespace, ListNamespaces};
}

Kind TemplateKind() { return {kind::kTemplate, true, PlanTemplate, PruneTemplate, ListTemplates}; }

Kind TableKind() {
  return {kind::kTable, false, PlanTable,
          [](Scene&, const std::string&) {
            return Step::Release("it stays, with its data; DROP TABLE removes it");
          },
          ListTables};
}

}  // namespace tarn::gitops
