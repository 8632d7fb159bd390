#pragma once

// What a caller can ask of Kafka clusters and pipelines. A pipeline reads with its cluster's
// credentials, so only an administrator may declare one, or write to Kafka.

#include <optional>
#include <string>
#include <vector>

#include "tarn/pipeline/repair.h"
#include "tarn/pipeline/status.h"
#include "tarn/pipeline/verify.h"

namespace tarn {

enum class Declared { kCreated, kReplaced, kUnchanged };

struct PipelineInfo {
  StoredPipeline stored;
  pipeline::SpecPtr spec;
  std::string group;
  pipeline::Status status;  // Only where it was asked for.
};

// The rows of a table of dead letters. It reads no data file.
int64_t CountLetters(const Table& letters);

class Pipelines {
 public:
  // Keeps the references.
  Pipelines(const Catalog& catalog, Engine& engine, std::stop_token stop)
      : catalog_(catalog), engine_(engine), stop_(std::move(stop)) {}

  // One that exists with another spec is refused unless it `replaces`.
  Declared DeclareCluster(const std::string& name, const std::string& spec, bool replaces) const;
  Declared Declare(const std::string& name, const std::string& spec, bool replaces) const;
  StoredCluster Cluster(const std::string& name) const;
  // Throws the same for one that is missing as for one that is hidden, unless to an administrator.
  PipelineInfo Find(const std::string& name, Privilege privilege) const;
  // Those whose tables the caller may read.
  std::vector<PipelineInfo> List() const;
  void AddStatus(std::span<PipelineInfo> pipelines) const;

  // In each of these an empty `topic` stands for all of the pipeline's.
  void Resume(const std::string& name, const std::string& topic, const std::string& from) const;
  pipeline::VerifyReport Verify(const std::string& name, const std::string& topic,
                                const pipeline::Range& range, std::optional<int64_t> sample) const;
  pipeline::ReplayReport Replay(const std::string& name, const std::string& topic,
                                bool force) const;
  // An empty `to_cluster` is the pipeline's own.
  int64_t Republish(const std::string& name, const std::string& topic, const pipeline::Range& range,
                    const std::string& to_cluster, const std::string& to_topic,
                    bool repartitions) const;

 private:
  using TopicWork = std::function<void(const pipeline::Site&, const pipeline::ClusterSpec&)>;
  void ForEachTopic(const pipeline::SpecPtr& spec, const std::string& topic,
                    const TopicWork& work) const;
  std::string FreeLane(const pipeline::Spec& spec) const;

  const Catalog& catalog_;
  Engine& engine_;
  std::stop_token stop_;
};

}  // namespace tarn
