// Decides which snapshots and refs have outlived their retention.
#pragma once

#include "tarn/table/table.h"

namespace tarn {

// What applies where a ref has no rule of its own.
struct RetentionPolicy {
  int64_t max_snapshot_age_ms = 0;
  int64_t min_snapshots = 1;
  int64_t max_ref_age_ms = INT64_MAX;
  bool keeps_markers = true;           // From which Flink, Spark and Kafka Connect resume.
  bool counts_from_successor = false;  // A snapshot ages only once another has followed it.
};

// By the rules of the Iceberg specification. A snapshot that no ref leads to stays until it is old.
alter::Expire PlanExpiry(std::span<const Version> versions, const std::map<std::string, Ref>& refs,
                         const RetentionPolicy& policy, int64_t now_ms);

}  // namespace tarn
