#include "tarn/gitops/plan.h"

#include <ranges>

#include "tarn/base/text.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn::gitops {
namespace {

// Only an administrator's sets are shared, so that nobody else can put things into one.
std::string SetName(const Caller& caller, const PlanOptions& options) {
  if (options.set.empty() && options.prunes)
    throw Invalid("pruning needs a set").Hint("add --set NAME, as when these were applied");
  if (options.set.empty()) return "";
  if (!IsKafkaName(options.set, 200))
    throw Invalid("\"{}\" cannot name a set", options.set)
        .Hint("use letters, digits, dots, hyphens and underscores");
  return caller.is_administrator() ? options.set : caller.name + "/" + options.set;
}

// What is on record gets reset once a document leaves it out, so optimizers go on record only for
// someone who could have set them.
std::string RecordOf(const Scene& scene, const Resource& resource, const Step& step) {
  nlohmann::json record = {
      {"Spec", resource.spec}, {"Base", step.base}, {"Implied", resource.is_implied}};
  if (step.action == Step::kCreate || scene.catalog.caller().Has(Privilege::kManage, step.on))
    return record.dump();
  for (const char* part : {"Spec", "Base"}) {
    if (record[part].is_object()) record[part].erase("Optimizers");
    if (const auto earlier = scene.Applied(resource.key, part); earlier.contains("Optimizers"))
      record[part]["Optimizers"] = earlier["Optimizers"];
  }
  return record.dump();
}

void DropEmpty(nlohmann::json& spec) {
  for (const char* key : {"Properties", "Optimizers", "ClusterBy", "Partitions"}) {
    if (spec.contains(key) && spec[key].is_structured() && spec[key].empty()) spec.erase(key);
  }
}

}  // namespace

Plan::Plan(const Catalog& catalog, Engine& engine, std::span<const Declaration> documents,
           const PlanOptions& options)
    : set_(SetName(catalog.caller(), options)) {
  std::vector<std::string> clusters;
  for (const StoredCluster& cluster : catalog.pipelines().Clusters())
    clusters.push_back(cluster.name);
  Problems problems;
  for (const Declaration& document : documents) {
    const auto kind = std::ranges::find(Kinds(), document.kind, &Kind::name);
    if (kind != Kinds().end() && kind->needs_administrator)
      CheckDocument(document, problems, [&](Problems&) {
        catalog.caller().RequireAdministrator("declare a " + document.kind);
      });
  }
  scene_ = std::make_unique<Scene>(catalog, engine, Expand(documents, clusters, problems));
  for (const Kind& kind : Kinds()) {
    for (const auto& [key, resource] : scene_->declared) {
      if (key.first != kind.name) continue;
      CheckDocument(*resource.origin, problems, [&](Problems& own) {
        PlannedStep step{kind.plan(*scene_, resource, own), key, resource.name, resource.origin};
        // What a document of another folder has applied stays on record.
        if (!resource.is_implied || !resource.spec.empty() || key.first == kind::kTable)
          step.record = RecordOf(*scene_, resource, step);
        step.is_drift = scene_->applied.contains(key) && scene_->applied[key] == step.record;
        steps_.push_back(std::move(step));
      });
    }
  }
  problems.ThrowIfAny();
  for (const SetMember& member : catalog.declarations().Members()) {
    if (member.set == set_) members_[member.key] = member;
    if (member.set != set_) other_members_.push_back(member);
  }
  if (options.prunes) AddPruning();
}

std::optional<SetMember> Plan::OtherHolder(const ResourceKey& key) const {
  const auto found = std::ranges::find(other_members_, key, &SetMember::key);
  return found != other_members_.end() ? std::optional(*found) : std::nullopt;
}

void Plan::AddPruning() {
  for (const Kind& kind : Kinds() | std::views::reverse) {
    for (const auto& [key, member] : members_ | std::views::reverse) {
      if (key.first != kind.name || scene_->declared.contains(key)) continue;
      const auto other = OtherHolder(key);
      const PlannedStep step{
          !member.is_created ? Step::Release("the set did not create it, so it stays")
          : other
              ? Step::Release(fmt::format("the set {} declares it too, so it stays", other->set))
              : kind.prune(*scene_, key.second),
          key, key.second};
      if (step.action == Step::kDelete) scene_->deleted.insert(key);
      // A pipeline under a new name could not start while the old one is there.
      steps_.insert(key.first == kind::kPipeline ? steps_.begin() : steps_.end(), step);
    }
  }
}

void Plan::Retire(const PlannedStep& step) const {
  const DeclarationStore store = scene_->catalog.declarations();
  const SetMember& member = members_.at(step.key);
  scene_->catalog.Atomically([&] {
    if (step.action == Step::kDelete) {
      step.run();
      store.SetApplied(step.key, "");
    }
    // The last set to let go of it removes it.
    if (const auto other = OtherHolder(step.key); other && member.is_created)
      store.PutMember({other->set, step.key, true});
    store.RemoveMember(member);
  });
}

void Plan::Run(const PlannedStep& step) const {
  if (step.action >= Step::kDelete) return Retire(step);
  const DeclarationStore store = scene_->catalog.declarations();
  const bool may_record =
      step.action != Step::kKeep || scene_->catalog.caller().Has(Privilege::kModify, step.on);
  const bool creates = step.action == Step::kCreate;
  const SetMember member{set_, step.key, creates};
  const bool joins = !set_.empty() && may_record && (creates || !members_.contains(step.key));
  // First, so that a crash leaves nothing that the set has made and does not know.
  if (joins) store.PutMember(member);
  try {
    if (step.action != Step::kKeep) step.run();
  } catch (const Error& error) {
    if (joins && error.kind() != ErrorKind::kCommitUnknown) store.RemoveMember(member);
    throw;
  }
  if (may_record && !step.record.empty() && !step.is_drift) store.SetApplied(step.key, step.record);
}

void Plan::Apply(bool may_destroy, const std::function<bool()>& is_abandoned) const {
  Problems refusals;
  for (const PlannedStep& step : steps_) {
    for (const Difference& difference : step.differences) {
      if (difference.destroys && !may_destroy)
        refusals.Add(step.origin->Blame(Problem()).field,
                     fmt::format("{} {}: {}", step.key.first, step.name, difference.text));
    }
  }
  if (!refusals.all().empty())
    throw Invalid("nothing was applied, since this could destroy data: {}",
                  InvalidFields(refusals.all()).what())
        .Hint("add --allow-destroy if it should; to rename a column, run ALTER TABLE first");
  for (int64_t done = 0; const PlannedStep& step : steps_) {
    try {
      if (is_abandoned()) throw Error(ErrorKind::kCancelled, "interrupted");
      Run(step);
    } catch (const Error& error) {
      const Error named = error.In(fmt::format("{} {}", step.key.first, step.name));
      throw(step.origin != nullptr ? step.origin->Blame(named) : named)
          .Hint("{}{}{} applied before this; applying again does the rest", error.hint(),
                error.hint().empty() ? "" : "; ", Counted(done, "change"));
    }
    done += step.action != Step::kKeep;
  }
}

std::vector<Declaration> Export(const Catalog& catalog, Engine& engine, bool with_topics) {
  catalog.caller().RequireAdministrator("export the warehouse");
  Scene scene(catalog, engine, {});
  std::vector<Declaration> documents;
  for (const Kind& kind : Kinds()) {
    if (kind.name == kind::kTopic && !with_topics) continue;
    for (auto& [name, spec] : kind.list(scene)) {
      if (kind.name == kind::kTable || kind.name == kind::kNamespace) DropEmpty(spec);
      documents.push_back({std::string(kind.name), name, spec.dump()});
    }
  }
  return documents;
}

}  // namespace tarn::gitops
