// What it takes to make a warehouse as declarations say. It follows from what exists, so applying
// again after a failure does just the rest.
#pragma once

#include "tarn/gitops/kinds.h"

namespace tarn::gitops {

struct PlanOptions {
  std::string set;  // Remembers what these declarations have created.
  bool prunes = false;
};

struct PlannedStep : Step {
  ResourceKey key;
  std::string name;
  const Declaration* origin = nullptr;
  bool is_drift = false;  // Its declaration is as it was last applied.
  std::string record;     // What is remembered as applied.
};

class Plan {
 public:
  // Changes nothing. Throws InvalidFields, with files and lines, on what is wrong or would break a
  // schema. Keeps the references.
  Plan(const Catalog& catalog, Engine& engine, std::span<const Declaration> documents,
       const PlanOptions& options);

  // In the order in which they are applied, with those that keep a resource as it is.
  const std::vector<PlannedStep>& steps() const { return steps_; }

  // Unless it `may_destroy`, a step that does makes it throw before any runs.
  void Apply(bool may_destroy, const std::function<bool()>& is_abandoned) const;

 private:
  void AddPruning();
  void Run(const PlannedStep& step) const;
  void Retire(const PlannedStep& step) const;
  std::optional<SetMember> OtherHolder(const ResourceKey& key) const;

  std::string set_;
  std::unique_ptr<Scene> scene_;
  std::map<ResourceKey, SetMember> members_;
  std::vector<SetMember> other_members_;
  std::vector<PlannedStep> steps_;
};

// Documents for all that exists. Without `with_topics` it asks nothing of Kafka.
std::vector<Declaration> Export(const Catalog& catalog, Engine& engine, bool with_topics);

}  // namespace tarn::gitops
