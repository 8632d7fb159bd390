#pragma once

// Reads a table's rows back as the records that they came from, to compare them with Kafka or to
// send them there again.

#include <functional>

#include "tarn/kafka/record.h"
#include "tarn/pipeline/site.h"

namespace tarn::pipeline {

// Each end is inclusive.
struct Range {
  bool Has(const kafka::Record& record) const;

  std::optional<int32_t> partition;
  int64_t first_offset = 0;
  int64_t last_offset = INT64_MAX;
  int64_t first_ms = INT64_MIN;
  int64_t last_ms = INT64_MAX;
};

// The rows in any of the ranges, by partition and offset, in bounded memory.
void ReadArchive(const Site& site, const Table& table, std::span<const Range> ranges,
                 const std::function<void(const kafka::Record&)>& visit);

// Returns how many it has written. Records keep their partition, unless it `repartitions`.
int64_t Republish(const Site& site, const Range& range, const kafka::Settings& cluster,
                  const std::string& topic, bool repartitions);

}  // namespace tarn::pipeline
