#include "tarn/service/ingestion.h"

#include "tarn/base/sleep.h"
#include "tarn/pipeline/lane.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn {

namespace {

class Ingestion {
 public:
  Ingestion(const Catalog& catalog, Resources budget, pipeline::Workers::Observer observe)
      : catalog_(catalog), budget_(budget), observe_(std::move(observe)) {}
  ~Ingestion() {
    for (const auto& [key, running] : lanes_) running.lane->RequestStop();
  }

  void Step() {
    std::erase_if(lanes_, [&](const auto& entry) {
      const auto failure = entry.second.lane->failure();
      if (!failure) return false;
      Report(Plans()[entry.first], *failure);
      RetrySoon();
      return true;
    });
    const int64_t edition = catalog_.pipelines().Edition();
    if (edition == edition_ && catalog_.clock().NowMs() < retry_ms_) return;
    retry_ms_ = INT64_MAX;
    Reconcile();
    edition_ = edition;
  }

 private:
  using LaneKey = std::pair<std::string, std::string>;  // The cluster, and the lane in it.
  struct Running {
    std::string cluster_spec;
    std::unique_ptr<pipeline::Lane> lane;
  };

  void RetrySoon() { retry_ms_ = catalog_.clock().NowMs() + 5000; }

  std::map<LaneKey, pipeline::LanePlan> Plans() const {
    std::map<LaneKey, pipeline::LanePlan> plans;
    std::map<std::string, pipeline::LanePlan*> by_pipeline;
    for (const StoredPipeline& stored : catalog_.pipelines().Pipelines()) {
      if (stored.is_paused) continue;
      by_pipeline[stored.name] = &plans[{stored.cluster, stored.lane}];
      by_pipeline[stored.name]->pipelines.push_back(ParsePipeline(stored));
    }
    for (const StreamState& state : catalog_.pipelines().Streams()) {
      if (by_pipeline.contains(state.pipeline))
        by_pipeline[state.pipeline]->states[{state.pipeline, state.topic}] = state;
    }
    return plans;
  }

  void Reconcile() {
    auto plans = Plans();
    std::map<std::string, StoredCluster> clusters;
    for (const StoredCluster& cluster : catalog_.pipelines().Clusters())
      clusters[cluster.name] = cluster;
    std::erase_if(lanes_, [&](const auto& entry) {
      return !plans.contains(entry.first) ||
             clusters[entry.first.first].spec != entry.second.cluster_spec;
    });
    for (auto& [key, plan] : plans) {
      try {
        if (!workers_) workers_.emplace(catalog_, budget_, observe_);
        if (!lanes_.contains(key)) {
          const pipeline::ClusterSpec cluster = ParseCluster(clusters.at(key.first));
          lanes_[key] = {
              clusters[key.first].spec,
              std::make_unique<pipeline::Lane>(*workers_, cluster, cluster.group + key.second)};
        }
        lanes_[key].lane->Follow(std::move(plan));
      } catch (const Error& error) {
        Report(plan, error.what());
        RetrySoon();
      }
    }
  }

  // A pipeline with a pattern has no topic yet to note it on. Its status meets the same error.
  void Report(pipeline::LanePlan& plan, const std::string& error) const {
    for (const pipeline::SpecPtr& spec : plan.pipelines) {
      const StreamState state{spec->name, spec->topic, "", "retrying", "connection", error};
      if (const StreamState& old = plan.states[{spec->name, spec->topic}];
          old.state == state.state && old.error == state.error)
        continue;
      observe_(state);
      if (!spec->pattern) catalog_.pipelines().NoteState(state, spec->revision);
    }
  }

  const Catalog catalog_;
  Resources budget_;
  pipeline::Workers::Observer observe_;
  int64_t edition_ = -1;
  int64_t retry_ms_ = INT64_MAX;
  std::optional<pipeline::Workers> workers_;  // A server without pipelines has no use for them.
  std::map<LaneKey, Running> lanes_;
};

}  // namespace

void RunIngestion(const Catalog& catalog, const IngestionSettings& settings, Resources process,
                  const std::function<void(const StreamState&)>& observe,
                  const std::stop_token& stop) {
  const Resources budget{
      settings.budget.threads > 0 ? settings.budget.threads : std::max(process.threads, 2),
      settings.budget.memory > 0 ? settings.budget.memory
                                 : std::clamp(process.memory / 4, 32 * kMiB, kGiB)};
  // As a remote caller it reads only inside each table's own folders, whatever a manifest says.
  Ingestion ingestion(catalog.As(Caller::Administrator("tarn:pipelines", /*is_remote=*/true)),
                      budget, observe);
  while (!stop.stop_requested()) {
    std::chrono::milliseconds rest(200);
    try {
      ingestion.Step();
    } catch (const std::exception& failure) {
      observe({.state = "retrying", .cause = "connection", .error = failure.what()});
      rest = std::chrono::seconds(5);
    }
    SleepUnlessStopped(stop, rest);
  }
}

}  // namespace tarn
