#pragma once

// The first pass over a batch: finds each record's schema, and gives the table the columns that the
// batch needs.

#include <deque>
#include <map>
#include <span>

#include "tarn/payload/cloud_event.h"
#include "tarn/pipeline/site.h"

namespace tarn::pipeline {

struct Examined {
  payload::Payload payload;  // Without a schema if there is nothing to decode.
  const payload::CloudEvent* event = nullptr;
};

class Intake {
 public:
  // Keeps the references. Throws if the registry is unavailable.
  Intake(const Site& site, TablePtr table, std::span<const kafka::Record> records);

  const TablePtr& table() const { return table_; }
  // For the records up to the one that halts the pipeline.
  std::span<const Examined> examined() const { return examined_; }
  const std::optional<Halt>& halt() const { return halt_; }
  // Why a record cannot be decoded, if that has shown already.
  const std::string* FaultOf(size_t record) const;
  payload::Decoder& decoder() { return decoder_; }

 private:
  void Examine(const kafka::Record& record, Examined& examined);
  void Infer();
  void Evolve(const Type& written);

  const Site& site_;
  TablePtr table_;
  payload::Decoder decoder_;
  std::set<const payload::WriterSchema*> merged_;
  std::vector<Examined> examined_;
  std::deque<payload::CloudEvent> events_;
  std::map<size_t, std::string> faults_;
  std::optional<Halt> halt_;
};

// The struct that a pipeline's values are decoded into, with the ids of the table's fields. That of
// a Debezium event has only `after`.
Type ValueType(const Spec& spec, const Table& table);

}  // namespace tarn::pipeline
