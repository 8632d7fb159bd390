#include "tarn/catalog/pipeline_store.h"

#include "tarn/base/error.h"
#include "tarn/base/ids.h"

namespace tarn {

std::vector<StoredCluster> PipelineStore::Clusters() const {
  std::vector<StoredCluster> clusters;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_clusters ORDER BY name"))
    clusters.push_back(
        {row[0].as<std::string>(), row[1].as<std::string>(), row[2].as<std::string>()});
  return clusters;
}

std::vector<StoredPipeline> PipelineStore::Pipelines() const {
  std::vector<StoredPipeline> pipelines;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_pipelines ORDER BY name")) {
    const auto text = [&](size_t column) { return row[column].as<std::string>(); };
    pipelines.push_back({text(0), text(1), text(2), text(3), row[4] != 0, row[5].as<int64_t>()});
  }
  return pipelines;
}

std::vector<StreamState> PipelineStore::Streams(const std::string& pipeline) const {
  std::vector<StreamState> streams;
  for (const Values& row : actor_.database().Run(
           "SELECT * FROM tarn_streams WHERE ? IN ('', pipeline) ORDER BY 1, 2", {pipeline})) {
    const auto text = [&](size_t column) { return row[column].as<std::string>(); };
    streams.push_back({text(0), text(1), text(2), text(3), text(4), text(5), row[6].as<int64_t>()});
  }
  return streams;
}

int64_t PipelineStore::Edition() const {
  return actor_.database().Run("SELECT edition FROM tarn_pipeline_edition")[0][0].as<int64_t>();
}

void PipelineStore::NewEdition() const {
  actor_.database().Run("UPDATE tarn_pipeline_edition SET edition = edition + 1");
}

void PipelineStore::Change(const AuditEntry& entry, const std::function<void()>& change) const {
  actor_.caller.Require(Privilege::kManage, entry.on);
  actor_.Do(entry, [&] {
    change();
    NewEdition();
  });
}

void PipelineStore::EndPauses(const std::string& pipeline,
                              const std::set<std::string>& moved) const {
  for (const StreamState& stream : Streams(pipeline)) {
    if (stream.needs_origin() && !moved.contains(stream.topic)) continue;
    actor_.database().Run(
        "UPDATE tarn_streams SET state = 'running', table_id = '' WHERE pipeline = ? AND topic = ?",
        {pipeline, stream.topic});
  }
}

void PipelineStore::PutCluster(const StoredCluster& cluster) const {
  Change(actor_.Entry("set-kafka-cluster", {}, cluster.name), [&] {
    actor_.database().Run(
        "INSERT INTO tarn_clusters VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET spec = ?2",
        {cluster.name, cluster.spec, cluster.group});
  });
}

void PipelineStore::DeleteCluster(const std::string& name) const {
  Change(actor_.Entry("delete-kafka-cluster", {}, name), [&] {
    for (const StoredPipeline& pipeline : Pipelines()) {
      if (pipeline.cluster == name)
        throw Conflict("the pipeline {} reads from the cluster {}", pipeline.name, name)
            .Hint("delete its pipelines first");
    }
    actor_.database().Run("DELETE FROM tarn_clusters WHERE name = ?", {name});
  });
}

void PipelineStore::PutPipeline(const StoredPipeline& pipeline) const {
  Change(actor_.Entry("set-pipeline", {}, pipeline.name), [&] {
    EndPauses(pipeline.name, {});
    actor_.database().Run(
        "INSERT INTO tarn_pipelines VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (name) DO UPDATE "
        "SET "
        "cluster = ?2, spec = ?3, lane = ?4, paused = ?5, revision = ?6",
        {pipeline.name, pipeline.cluster, pipeline.spec, pipeline.lane, int{pipeline.is_paused},
         RandomPositive()});
  });
}

void PipelineStore::DeletePipeline(const std::string& name) const {
  Change(actor_.Entry("delete-pipeline", {}, name),
         [&] { actor_.database().Run("DELETE FROM tarn_pipelines WHERE name = ?", {name}); });
}

void PipelineStore::SetPaused(const std::string& pipeline, const Securable& on, bool is_paused,
                              const std::string& detail, const std::set<std::string>& moved) const {
  Change(
      actor_.Entry(is_paused ? "pause-pipeline" : "resume-pipeline", on, pipeline + detail), [&] {
        actor_.database().Run("UPDATE tarn_pipelines SET paused = ?, revision = ? WHERE name = ?",
                              {int{is_paused}, RandomPositive(), pipeline});
        if (!is_paused) EndPauses(pipeline, moved);
      });
}

void PipelineStore::NoteTable(const StreamState& stream, int64_t revision) const {
  actor_.database().Write(
      "INSERT INTO tarn_streams SELECT name, ?2, ?3, 'running', '', '', 0 FROM tarn_pipelines "
      "WHERE name = ?1 AND revision = ?4 ON CONFLICT (pipeline, topic) DO UPDATE SET table_id = "
      "?3",
      {stream.pipeline, stream.topic, stream.table_id, revision});
}

void PipelineStore::NoteState(const StreamState& stream, int64_t revision) const {
  actor_.database().Transact([&] {
    actor_.database().Run(
        "INSERT INTO tarn_streams SELECT name, ?2, '', ?3, ?4, ?5, ?6 FROM tarn_pipelines WHERE "
        "name = ?1 AND revision = ?7 ON CONFLICT (pipeline, topic) DO UPDATE SET state = ?3, "
        "cause = CASE ?5 WHEN '' THEN tarn_streams.cause ELSE ?4 END, "
        "error = CASE ?5 WHEN '' THEN tarn_streams.error ELSE ?5 END, "
        "error_ms = CASE ?5 WHEN '' THEN tarn_streams.error_ms ELSE ?6 END "
        "WHERE tarn_streams.state <> 'paused'",
        {stream.pipeline, stream.topic, stream.state, stream.cause, stream.error, actor_.NowMs(),
         revision});
    if (stream.state == "paused") NewEdition();
  });
}

}  // namespace tarn
