// An existing Spark cluster, reached through `spark-submit`. Spark schedules and retries the tasks,
// and each runs `tarn worker` from the package that goes with the job.
#pragma once

#include <memory>

#include "tarn/base/cluster.h"
#include "tarn/base/units.h"

namespace tarn {

struct SparkSettings {
  std::string package;                     // A path or URI. Without it there is no cluster.
  std::string submit;                      // Empty for the one in SPARK_HOME, or on the PATH.
  std::string master;                      // Empty for Spark's own default.
  std::vector<std::string> configuration;  // KEY=VALUE
  int64_t threshold = INT64_MAX;
  int64_t task_memory = kGiB;
};

// Null if the settings name no package. Workers use the store at `s3_endpoint`.
std::shared_ptr<const Cluster> MakeSparkCluster(const SparkSettings& settings,
                                                const std::string& s3_endpoint);

}  // namespace tarn
