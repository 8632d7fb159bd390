#pragma once

// The columns that say where a row came from, and that keep its record as it was.

#include <functional>
#include <vector>

#include "tarn/kafka/record.h"
#include "tarn/payload/cloud_event.h"
#include "tarn/payload/column.h"
#include "tarn/pipeline/spec.h"

namespace tarn::pipeline {

inline constexpr const char* kValueColumn = "value";
inline constexpr const char* kFlatKafkaColumn = "_kafka";

// All of the layout but the decoded value.
std::vector<Field> OwnColumns(const Spec& spec);
// `value_bytes`, `key_bytes`, `kafka` and `archive`.
std::vector<Field> ArchiveColumns();
Term KafkaDay(bool is_flat);

// Fills whichever of these columns a struct has.
class EnvelopeWriter {
 public:
  // Keeps the references.
  EnvelopeWriter(payload::Column& row, const Spec& spec, const std::string& topic, int64_t now_ms);
  // Does not end the row.
  void Add(const kafka::Record& record, const payload::CloudEvent* event);

 private:
  using Filler = std::function<void(const kafka::Record&, const payload::CloudEvent*)>;
  void BindKafka(payload::Column& kafka, const Spec& spec, const std::string& topic);

  std::vector<Filler> fillers_;
};

// The columns of a table that its records can be read back from. Throws if it has none.
std::vector<Field> RecordColumns(const Table& table);
// The rows of a batch of such columns that came from this topic. A flat table has no bytes.
void ForEachRecord(const Batch& batch, const std::string& cluster, const std::string& topic,
                   const std::function<void(int32_t row, const kafka::Record&)>& visit);

}  // namespace tarn::pipeline
