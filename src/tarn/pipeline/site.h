#pragma once

// One topic of one pipeline, with what the work on it needs.

#include <stop_token>
#include <string>

#include "tarn/catalog/catalog.h"
#include "tarn/engine/engine.h"
#include "tarn/pipeline/spec.h"

namespace tarn::pipeline {

// A batch is written by one thread, in row groups of 16 MiB before encoding.
inline constexpr Resources kWriterResources = {1, 256 * kMiB};

// Something that a person has to settle. The topic is paused until then.
class Halt : public Error {
 public:
  // `cause` is contract, record, rollback, offsets or table.
  Halt(std::string cause, const Error& error) : Error(error), cause_(std::move(cause)) {}
  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

// Cheap to copy. What it refers to outlives it.
struct Site {
  TableName table_name() const { return spec->TableFor(topic); }
  std::string source() const { return spec->SourceOf(topic); }
  // For hints: the command that resumes this topic alone.
  std::string ResumeFrom(std::string_view place) const;

  // A new one is only staged.
  TablePtr FindOrDefineTable() const;
  // Whoever can name a topic must not get to write into just any table that a pattern leads to.
  void RequireUnused(const Table& table) const;
  // Creates the table if it is missing, with a bookmark at the start of the topic. Throws Halt if
  // an existing one cannot take the pipeline's rows.
  TablePtr OpenTable(const kafka::TopicInfo& info) const;
  // Throws Halt unless it is still the table with this id.
  TablePtr Reload(const std::string& table_id) const;
  // Throws Halt if the table was rolled back, or the topic created again.
  Bookmark RequireBookmark(const Table& table, const kafka::TopicInfo& info) const;
  // Names the owner, and how to go on.
  Halt BrokenContract(const Table& table, const Error& error) const;
  // Commits the columns that the table lacks, if there are any.
  TablePtr WithColumns(TablePtr table, const alter::MergeColumns& columns) const;
  // `partitionBy` may name fields of the records, so it is applied once they have their columns.
  TablePtr WithPartitioning(const TablePtr& table) const;
  bool LacksPartitioning(const Table& table) const;
  TablePtr NewTable(const TableName& name, const TableDefinition& definition) const;

  const Catalog& catalog;
  Engine& engine;
  payload::SchemaCache& schemas;
  SpecPtr spec;
  std::string topic;
  std::stop_token stop;
};

// Of a table that the pipeline creates. The records add the other columns.
TableDefinition DefinitionFor(const Spec& spec);

}  // namespace tarn::pipeline
