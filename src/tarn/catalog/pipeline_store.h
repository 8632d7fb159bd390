#pragma once

// Kafka clusters and pipelines as they were declared, and what has gone wrong with their topics.
// How far they have come is in the tables. Specs are stored as given; service/ knows their meaning.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

struct StoredCluster {
  std::string name;
  std::string spec;
  std::string group;  // Random, so that two warehouses never divide one topic between them.
};

struct StoredPipeline {
  std::string name;
  std::string cluster;
  std::string spec;
  std::string lane;  // Ends the name of its consumer group.
  bool is_paused = false;
  int64_t revision = 0;  // Changes whenever it has to start afresh.
};

// Of one topic of one pipeline.
struct StreamState {
  // Whether only a new place to read from ends its pause.
  bool needs_origin() const {
    return state == "paused" && (cause == "rollback" || cause == "offsets");
  }

  std::string pipeline;
  std::string topic;
  std::string table_id;
  std::string state;  // running, retrying or paused
  std::string cause;
  std::string error;  // The last, even if it is over.
  int64_t error_ms = 0;
};

class PipelineStore {
 public:
  explicit PipelineStore(const Actor& actor) : actor_(actor) {}

  // These do not filter by privilege, since that takes the spec's table.
  std::vector<StoredCluster> Clusters() const;
  std::vector<StoredPipeline> Pipelines() const;
  std::vector<StreamState> Streams(const std::string& pipeline = "") const;
  // Changes with all that a running pipeline has to notice.
  int64_t Edition() const;

  // Each of these four needs an administrator.
  void PutCluster(const StoredCluster& cluster) const;
  void DeleteCluster(const std::string& name) const;
  void PutPipeline(const StoredPipeline& pipeline) const;
  void DeletePipeline(const std::string& name) const;
  // Needs MANAGE `on` what it writes to. Resuming also ends the pauses of its topics, but those
  // that need an origin only if they are among the `moved`.
  void SetPaused(const std::string& pipeline, const Securable& on, bool is_paused,
                 const std::string& detail = "", const std::set<std::string>& moved = {}) const;

  // Each does nothing if the pipeline has another revision by now.
  void NoteTable(const StreamState& stream, int64_t revision) const;
  // Without an error, the last one stays.
  void NoteState(const StreamState& stream, int64_t revision) const;

 private:
  void Change(const AuditEntry& entry, const std::function<void()>& change) const;
  void NewEdition() const;
  void EndPauses(const std::string& pipeline, const std::set<std::string>& moved) const;

  const Actor& actor_;
};

}  // namespace tarn
