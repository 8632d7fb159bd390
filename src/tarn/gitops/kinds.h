// What `plan`, `apply` and `export` do for each kind of resource.
#pragma once

#include <set>

#include "tarn/gitops/resource.h"
#include "tarn/kafka/admin.h"
#include "tarn/pipeline/spec.h"
#include "tarn/service/datasets.h"

namespace tarn::gitops {

struct Step {
  enum Action {
    kKeep,
    kCreate,
    kUpdate,
    kDelete,
    kRelease,  // Leaves its set, and stays as it is.
  };

  static Step Release(std::string why) { return {kRelease, {{std::move(why)}}}; }
  // An update, if there is any difference.
  static Step Update(std::vector<Difference> differences, std::function<void()> run) {
    return {differences.empty() ? kKeep : kUpdate, std::move(differences), std::move(run)};
  }

  Action action = kKeep;
  std::vector<Difference> differences;
  std::function<void()> run;
  // Whoever may change this may also say what was applied. It is the warehouse unless it is set.
  Securable on;
  nlohmann::json base;  // What the resource's spec builds on: a table's template.
};

// The declared topics of one cluster, which two requests describe.
struct ClusterTopics {
  std::unique_ptr<kafka::Admin> admin;
  std::map<std::string, kafka::TopicInfo> existing;
  std::map<std::string, kafka::TopicConfig> configs;
  std::vector<kafka::NewTopic> missing;  // All are created when the first one's step runs.
};

// What exists and what is declared. It outlives the steps that are planned with it.
struct Scene {
  Scene(Catalog catalog, Engine& engine, Resources declared);

  // The spec that was last applied to the resource, and its base. Null if there is none.
  nlohmann::json Applied(const ResourceKey& key, const char* part = "Spec") const;
  // As it is declared, or else stored.
  pipeline::ClusterSpec Cluster(const std::string& name) const;
  // The pipelines that will write to a table.
  std::vector<pipeline::SpecPtr> WritersOf(const TableName& table) const;

  Catalog catalog;
  Engine& engine;
  Resources declared;
  std::map<ResourceKey, std::string> applied;
  TemplateSource templates;  // With the declared ones.
  std::map<std::string, std::string> stored_templates;
  std::map<std::string, std::vector<Grant>> roles;
  std::map<std::string, StoredCluster> clusters;
  std::map<std::string, StoredPipeline> pipelines;
  std::map<std::string, ClusterTopics> topics;  // By cluster.
  std::set<ResourceKey> deleted;                // By the steps that are planned so far.

 private:
  // By the lower-case name of their table, or for a pattern of their namespace.
  std::multimap<std::string, pipeline::SpecPtr> writers_;
};

// The names and specs of documents.
using Exported = std::vector<std::pair<std::string, nlohmann::json>>;

struct Kind {
  std::string_view name;
  bool needs_administrator;
  // Changes nothing, and notes what is wrong with the resource.
  Step (*plan)(Scene&, const Resource&, Problems&);
  // For one that its set created, and no longer declares.
  Step (*prune)(Scene&, const std::string& name);
  Exported (*list)(Scene&);
};

// Each depends only on those before it.
std::span<const Kind> Kinds();

Kind CatalogKind();
Kind NamespaceKind();
Kind TemplateKind();
Kind RoleKind();
Kind ClusterKind();
Kind TopicKind();
Kind TableKind();
Kind GrantKind();
Kind PipelineKind();

// For a resource whose spec is stored as it is declared. `stored` is null if there is none.
Step CreateOrReplace(const std::string* stored, const nlohmann::json& wanted,
                     std::function<void()> run);

// Such specs by name.
Exported ExportStored(const std::map<std::string, std::string>& specs);

}  // namespace tarn::gitops
