// What the protocol and metadata of a version say, parsed.
#pragma once

#include "tarn/delta/schema_string.h"
#include "tarn/delta/settings.h"
#include "tarn/table/layout.h"
#include "tarn/table/name.h"

namespace tarn::delta {

struct Definition {
  Definition(Protocol its_protocol, Metadata its_metadata);

  const Properties& configuration() const { return metadata.configuration; }
  bool IsActive(std::string_view key) const {
    return delta::IsActive(configuration(), protocol, key);
  }

  // The partitioning, by the ids and types that another version's schema has for its columns.
  PartitionSpec SpecUnder(const Schema& other) const;
  // Checks and invariants by name, as DuckDB spells them.
  std::map<std::string, std::string> Constraints() const;

  // Each throws kUnsupported, naming what is in the way.
  void RequireReadable(const TableName& table) const;
  void RequireWritable(const TableName& table) const;

  Protocol protocol;
  Metadata metadata;
  Mapping mapping = Mapping::kNone;
  std::shared_ptr<const Schema> schema;
  Annotations annotations;
  PartitionSpec spec;     // Its id follows from its columns, so it is the same in every process.
  Properties properties;  // The configuration, and the description as the comment.
};
using DefinitionPtr = std::shared_ptr<const Definition>;

Mapping MappingOf(const Properties& configuration);

}  // namespace tarn::delta
