// How a table's rows are divided into partitions and ordered in files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tarn/table/transform.h"

namespace tarn {

struct PartitionField {
  FieldId source = 0;
  FieldId id = 0;
  std::string name;
  Transform transform;
  // The latest type of the source column, which may have been dropped since.
  Type source_type;

  Type result_type() const { return transform.ResultType(source_type); }
};

struct PartitionSpec {
  int id = 0;
  std::vector<PartitionField> fields;

  bool is_partitioned() const;

  // Such as `ts_day=2024-03-01/id_bucket=7`. With `escaped`, it is safe as a folder path.
  std::string Describe(const Values& partition, bool escaped = false) const;
};

using PartitionSpecs = std::map<int, PartitionSpec>;

struct SortField {
  FieldId source = 0;
  Transform transform;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  int id = 0;
  std::vector<SortField> fields;
};

// A partition field or sort key as a user names it, before it is bound to a schema.
struct Term {
  FieldPath column;
  Transform transform;
  std::string name;  // Of the partition field; empty for the usual one.
  bool descending = false;
  bool nulls_first = true;
};

// The column of a term. Throws if there is none, or the transform does not apply to it.
const Field& BindTerm(const Schema& schema, const Term& term);

inline constexpr size_t kMostClusteringKeys = 4;

// Throws unless rows can be clustered by these columns.
std::vector<FieldId> BindClustering(const Schema& schema, std::span<const FieldPath> columns);

}  // namespace tarn
