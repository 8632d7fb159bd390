// Kafka clusters, topics and pipelines.
#include "tarn/base/text.h"
#include "tarn/gitops/kinds.h"
#include "tarn/service/pipeline_specs.h"
#include "tarn/service/pipelines.h"

namespace tarn::gitops {
namespace {

Step PlanCluster(Scene& scene, const Resource& resource, Problems&) {
  scene.Cluster(resource.name);
  const auto stored = scene.clusters.find(resource.name);
  return CreateOrReplace(stored != scene.clusters.end() ? &stored->second.spec : nullptr,
                         resource.spec, [&] {
                           Pipelines(scene.catalog, scene.engine, {})
                               .DeclareCluster(resource.name, resource.spec.dump(), true);
                         });
}

Step PruneCluster(Scene& scene, const std::string& name) {
  if (!scene.clusters.contains(name)) return Step::Release("it is gone already");
  const auto reads_it = [&](const auto& entry) {
    const ResourceKey key{kind::kPipeline, entry.first};
    return entry.second.cluster == name && !scene.deleted.contains(key) &&
           !scene.declared.contains(key);
  };
  const auto names_it = [&](const auto& entry) {
    const auto& [key, resource] = entry;
    return (key.first == kind::kTopic && key.second.starts_with(name + "/")) ||
           (key.first == kind::kPipeline &&
            resource.spec.value("Cluster", nlohmann::json()) == name);
  };
  if (std::ranges::any_of(scene.pipelines, reads_it) ||
      std::ranges::any_of(scene.declared, names_it))
    return Step::Release("it is still in use, and stays");
  return {Step::kDelete, {}, [&scene, name] { scene.catalog.pipelines().DeleteCluster(name); }};
}

template <typename Stored>
Exported ListSpecs(const std::map<std::string, Stored>& stored) {
  Exported all;
  for (const auto& [name, each] : stored) all.emplace_back(name, nlohmann::json::parse(each.spec));
  return all;
}

ClusterTopics Survey(const pipeline::ClusterSpec& cluster, const std::set<std::string>& names) {
  ClusterTopics topics{std::make_unique<kafka::Admin>(cluster.ClientSettings(), 30'000)};
  // Fails sooner than the requests of an administrator, which may be slow.
  topics.existing =
      kafka::Client(cluster.ClientSettings()).Describe(std::vector(names.begin(), names.end()));
  std::vector<std::string> found;
  found.reserve(topics.existing.size());
  for (const auto& [name, info] : topics.existing) found.push_back(name);
  topics.configs = topics.admin->ConfigsOf(found);
  return topics;
}

ClusterTopics& TopicsOf(Scene& scene, const std::string& cluster) {
  if (scene.topics.contains(cluster)) return scene.topics[cluster];
  std::set<std::string> names;
  for (const auto& [key, resource] : scene.declared) {
    if (key.first == kind::kTopic && key.second.starts_with(cluster + "/"))
      names.insert(key.second.substr(cluster.size() + 1));
  }
  return scene.topics[cluster] = Survey(scene.Cluster(cluster), names);
}

Step PlanNewTopic(ClusterTopics& topics, kafka::NewTopic topic, const Edits& config) {
  Step step{Step::kCreate, {}, [&topics] {
              if (!topics.missing.empty()) topics.admin->Create(std::exchange(topics.missing, {}));
            }};
  if (topic.partitions > 0) step.differences.push_back({Counted(topic.partitions, "partition")});
  for (const auto& [key, value] : CompareSettings(config, {}, "config ", {}, step.differences))
    topic.config[key] = *value;
  topics.missing.push_back(std::move(topic));
  return step;
}

Step PlanTopic(Scene& scene, const Resource& resource, Problems& problems) {
  const Form form(resource.spec, resource.path, problems, {});
  const std::vector<std::string> parts = Split(resource.name, '/');
  const std::string& name = parts.back();
  const auto partitions = form.Positive("Partitions");
  const auto replicas = form.Positive("ReplicationFactor");
  Edits config = form.Settings("Config");
  // The cluster's own plan says what is wrong with it.
  if (!Problems().Try("", [&] { scene.Cluster(parts[0]); })) return {};
  ClusterTopics& topics = TopicsOf(scene, parts[0]);
  if (!topics.existing.contains(name))
    return PlanNewTopic(topics, {name, partitions.value_or(-1), replicas.value_or(-1)}, config);

  const kafka::TopicInfo& info = topics.existing[name];
  if (partitions && *partitions < info.partitions)
    form.Fail("Partitions", fmt::format("the topic has {}, and Kafka cannot take partitions away",
                                        info.partitions));
  if (replicas && *replicas != info.replicas)
    form.Fail("ReplicationFactor",
              fmt::format("the topic has {}; reassign its partitions with Kafka's own tools",
                          info.replicas));
  std::vector<Difference> differences;
  const bool grows = partitions > info.partitions;
  if (grows)
    differences.push_back({fmt::format("partitions: {} -> {}; keys move to other partitions",
                                       info.partitions, *partitions)});
  for (Problems past; const auto& [key, value] :
                      Form(scene.Applied(resource.key), "", past, {}).Settings("Config"))
    config[key];
  kafka::TopicConfig& stored = topics.configs[name];
  Properties own;
  for (const auto& [key, value] : stored) {
    if (value.is_own) own[key] = value.text;
  }
  const auto keeps_less = [&](const std::string& key) {
    return (key.starts_with("retention.") || key == "cleanup.policy") &&
           stored[key].text != config[key] && KeepsLess(stored[key].text, config[key]);
  };
  const Edits changes =
      CompareSettings(config, own, "config ", keeps_less, differences, /*has_numbers=*/true);
  return Step::Update(std::move(differences), [&topics, name, grows, partitions, changes] {
    if (grows) topics.admin->GrowTo(name, *partitions);
    if (!changes.empty()) topics.admin->SetConfig(name, changes);
  });
}

// Those that were applied, or that a pipeline names. The others are not Tarn's business.
Exported ListTopics(Scene& scene) {
  std::map<std::string, std::set<std::string>> names;
  for (const auto& [key, spec] : scene.applied) {
    if (key.first == kind::kTopic)
      names[Split(key.second, '/')[0]].insert(Split(key.second, '/')[1]);
  }
  for (const auto& [name, stored] : scene.pipelines) {
    if (const auto spec = ParsePipeline(stored); !spec->pattern)
      names[spec->cluster].insert(spec->topic);
  }
  Exported all;
  for (const auto& [cluster, own] : names) {
    if (!scene.clusters.contains(cluster)) continue;
    for (ClusterTopics topics = Survey(scene.Cluster(cluster), own);
         const auto& [name, info] : topics.existing) {
      nlohmann::json spec = {{"Cluster", cluster},
                             {"Partitions", info.partitions},
                             {"ReplicationFactor", info.replicas}};
      for (const auto& [key, value] : topics.configs[name]) {
        if (value.is_own) spec["Config"][key] = value.text;
      }
      all.emplace_back(name, std::move(spec));
    }
  }
  return all;
}

// Readers of the table count on where its rows have the records' fields.
void RequireSameLayout(const Scene& scene, const pipeline::Spec& old, const pipeline::Spec& next) {
  if (old.is_flat == next.is_flat || old.table != next.table) return;
  const TablePtr table =
      next.pattern ? nullptr : scene.catalog.FindTable(next.TableFor(next.topic));
  if (next.pattern || (table && !table->is_blank()))
    throw Invalid("another \"layout\" would break the schema of {}", next.table.ToString())
        .Hint("ingest into a new table, and move its readers with `tarn migrate cutover`");
}

Step PlanPipeline(Scene& scene, const Resource& resource, Problems&) {
  const pipeline::SpecPtr spec =
      ParsePipeline({.name = resource.name, .spec = resource.spec.dump()});
  if (!scene.declared.contains({kind::kCluster, spec->cluster}) ||
      Problems().Try("", [&] { scene.Cluster(spec->cluster); }))
    RequireRegistry(*spec, scene.Cluster(spec->cluster));
  const auto stored = scene.pipelines.find(resource.name);
  const bool exists = stored != scene.pipelines.end();
  if (exists) RequireSameLayout(scene, *ParsePipeline(stored->second), *spec);
  Step step = CreateOrReplace(exists ? &stored->second.spec : nullptr, resource.spec, [&] {
    Pipelines(scene.catalog, scene.engine, {}).Declare(resource.name, resource.spec.dump(), true);
  });
  if (!exists)
    step.differences = {{fmt::format("{} -> {}", spec->pattern ? "topics by pattern" : spec->topic,
                                     spec->table.ToString())}};
  return step;
}

Step PrunePipeline(Scene& scene, const std::string& name) {
  if (!scene.pipelines.contains(name)) return Step::Release("it is gone already");
  return {Step::kDelete, {{"its tables keep their rows and offsets"}}, [&scene, name] {
            scene.catalog.pipelines().DeletePipeline(name);
          }};
}

}  // namespace

Kind ClusterKind() {
  return {kind::kCluster, true, PlanCluster, PruneCluster,
          [](Scene& scene) { return ListSpecs(scene.clusters); }};
}

Kind TopicKind() {
  return {kind::kTopic, true, PlanTopic,
          [](Scene&, const std::string&) { return Step::Release("it stays, with its records"); },
          ListTopics};
}

Kind PipelineKind() {
  return {kind::kPipeline, true, PlanPipeline, PrunePipeline,
          [](Scene& scene) { return ListSpecs(scene.pipelines); }};
}

}  // namespace tarn::gitops
