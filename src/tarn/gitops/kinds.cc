#include "tarn/gitops/kinds.h"

#include "tarn/base/text.h"
#include "tarn/service/pipeline_specs.h"
#include "tarn/service/templates.h"

namespace tarn::gitops {
namespace {

// A list of single values is one value, so `keys: id` and `keys: [id]` are alike.
void Flatten(const nlohmann::json& json, const std::string& path, bool has_own_keys,
             Properties& out) {
  if (json.is_array() && std::ranges::all_of(json, &nlohmann::json::is_primitive)) {
    std::vector<std::string> items;
    for (const nlohmann::json& item : json) items.push_back(ScalarText(item));
    out[path] = Join(items, ", ");
  } else if (json.is_structured()) {
    for (const auto& [key, value] : json.items()) {
      const std::string name = has_own_keys ? key : AsInYaml(key);
      Flatten(value, path.empty() ? name : fmt::format("{}.{}", path, name),
              !has_own_keys && HasOwnKeys(name), out);
    }
  } else if (!json.is_null()) {
    out[path] = ScalarText(json);
  }
}

// Compares two specs by the paths of their values, as YAML spells them.
std::vector<Difference> CompareSpecs(const nlohmann::json& before, const nlohmann::json& after) {
  Properties old;
  Properties next;
  Flatten(before, "", false, old);
  Flatten(after, "", false, next);
  Edits edits;
  for (const auto& [path, value] : old) edits[path];
  for (const auto& [path, value] : next) edits[path] = value;
  std::vector<Difference> differences;
  CompareSettings(edits, old, "", {}, differences);
  return differences;
}

}  // namespace

Scene::Scene(Catalog of_caller, Engine& engine, Resources resources)
    : catalog(std::move(of_caller)),
      engine(engine),
      declared(std::move(resources)),
      applied(catalog.declarations().Applied()),
      stored_templates(catalog.declarations().Templates()) {
  for (Role& role : catalog.access().Roles()) roles[role.name] = std::move(role.grants);
  for (StoredCluster& cluster : catalog.pipelines().Clusters()) clusters[cluster.name] = cluster;
  for (StoredPipeline& each : catalog.pipelines().Pipelines()) pipelines[each.name] = each;
  auto all_templates = AllTemplates(catalog);
  auto all_pipelines = pipelines;
  for (const auto& [key, resource] : declared) {
    if (key.first == kind::kTemplate && !resource.spec.contains("Template"))
      all_templates[key.second] = resource.spec;
    if (key.first == kind::kPipeline)
      all_pipelines[key.second] = {.name = key.second, .spec = resource.spec.dump()};
  }
  templates = SourceOf(std::move(all_templates));
  for (const auto& [name, stored] : all_pipelines) {
    // Its own plan says what is wrong with it.
    Problems().Try("", [&] {
      const pipeline::SpecPtr spec = ParsePipeline(stored);
      writers_.emplace(Lower(spec->Target().space + "." + spec->Target().name), spec);
    });
  }
}

nlohmann::json Scene::Applied(const ResourceKey& key, const char* part) const {
  return applied.contains(key)
             ? nlohmann::json::parse(applied.at(key)).value(part, nlohmann::json())
             : nlohmann::json();
}

pipeline::ClusterSpec Scene::Cluster(const std::string& name) const {
  if (const auto own = declared.find({kind::kCluster, name}); own != declared.end())
    return ParseCluster({name, own->second.spec.dump()});
  if (clusters.contains(name)) return ParseCluster(clusters.at(name));
  throw NotFound("the \"cluster\" {} does not exist", name)
      .Hint("declare it with a KafkaCluster document");
}

std::vector<pipeline::SpecPtr> Scene::WritersOf(const TableName& table) const {
  std::vector<pipeline::SpecPtr> found;
  for (const std::string& target : {table.ToString(), table.space + "."}) {
    for (auto [each, end] = writers_.equal_range(Lower(target)); each != end; ++each)
      found.push_back(each->second);
  }
  return found;
}

std::span<const Kind> Kinds() {
  static const std::array kinds = {CatalogKind(), NamespaceKind(), TemplateKind(),
                                   RoleKind(),    ClusterKind(),   TopicKind(),
                                   TableKind(),   GrantKind(),     PipelineKind()};
  return kinds;
}

Step CreateOrReplace(const std::string* stored, const nlohmann::json& wanted,
                     std::function<void()> run) {
  if (stored == nullptr) return {Step::kCreate, {}, std::move(run)};
  return Step::Update(CompareSpecs(nlohmann::json::parse(*stored), wanted), std::move(run));
}

Exported ExportStored(const std::map<std::string, std::string>& specs) {
  Exported all;
  all.reserve(specs.size());
  for (const auto& [name, spec] : specs) all.emplace_back(name, nlohmann::json::parse(spec));
  return all;
}

}  // namespace tarn::gitops
