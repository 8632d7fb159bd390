#pragma once

// How pipelines are doing. It is read from the tables, the catalog and Kafka, so any process can
// tell, whichever one runs them.

#include <optional>
#include <string>
#include <vector>

#include "tarn/pipeline/site.h"

namespace tarn::pipeline {

struct TopicStatus {
  struct Partition {
    int32_t number = 0;
    std::optional<int64_t> committed;
    std::optional<int64_t> end;
  };

  StreamState state;
  TableName table;
  std::vector<Partition> partitions;
  std::optional<int64_t> lag;  // Unknown if Kafka does not answer.
  std::optional<int64_t> last_commit_ms;
  double records_per_second = 0;
};

struct Status {
  std::vector<TopicStatus> topics;
  std::string kafka_error;
};

// For each of the pipelines, which are all of this cluster.
std::vector<Status> StatusOf(const Catalog& catalog, const ClusterSpec& cluster,
                             std::span<const SpecPtr> pipelines);

}  // namespace tarn::pipeline
