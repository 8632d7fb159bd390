#pragma once

// Compares a table with its topic.

#include "tarn/pipeline/archive.h"

namespace tarn::pipeline {

struct VerifyReport {
  // Offsets in a row with the same fault.
  struct Fault {
    std::string kind;  // gap, duplicate or changed
    std::string topic;
    int32_t partition = 0;
    int64_t first_offset = 0;
    int64_t last_offset = 0;
  };

  int64_t checked = 0;  // Records of Kafka.
  int64_t dead_letters = 0;
  int64_t only_in_table = 0;  // No fault: Kafka may have compacted them away.
  int64_t gaps = 0;
  int64_t duplicates = 0;
  int64_t changed = 0;
  std::vector<Fault> faults;  // The first hundred.
};

// Looks only at what Kafka still has and the table has committed. A `sample` takes so many offsets
// of each partition, from a random one on.
void Verify(const Site& site, const kafka::Settings& cluster, const Range& range,
            std::optional<int64_t> sample, VerifyReport& report);

}  // namespace tarn::pipeline
