// Tells whether two sets of rows are the same, and where they are not.
#pragma once

#include "tarn/migration/source.h"

namespace tarn::migration {

// The right side is held against the left, and may have more columns.
struct CompareRequest {
  Source left;
  Source right;
  // For columns of the left, the column or field of the right that is called otherwise.
  std::map<std::string, std::string> renames;
  std::vector<std::string> columns;  // Empty for all of the left.
  // These three speak of the left's columns.
  std::string where;
  std::vector<std::string> by;  // Empty for the partitioning of a side.
  std::vector<std::string> keys;
  int64_t samples = 5;  // Of each kind.
};

// A pair holds the left's figure, and then the right's.
struct CompareReport {
  template <typename T>
  using Pair = std::array<T, 2>;

  struct Column {
    std::string name;
    Pair<Type> types;
    FieldPath right_path;
    Pair<uint64_t> checksums{};
  };
  struct Partition {
    std::string name;
    Pair<int64_t> rows{};
    Pair<uint64_t> checksums{};
    std::vector<std::string> columns;  // Whose checksums differ.
  };
  struct Sample {
    std::string kind;
    Pair<int64_t> copies{};
    Pair<std::vector<sql::Cell>> values;  // By column; empty for a side that lacks the row.
  };
  static constexpr std::array kKinds = {"missing", "extra", "duplicate", "changed"};

  bool is_equal() const { return absent_columns.empty() && differing.empty(); }

  Pair<int64_t> rows{};
  std::vector<Column> columns;
  std::vector<std::string> absent_columns;  // From the right.
  std::vector<std::string> keys;
  int64_t partitions = 0;
  std::vector<Partition> differing;
  std::map<std::string, int64_t> counts;  // By kind. Without keys, no row counts as changed.
  std::vector<Sample> samples;
};

CompareReport CompareRows(const Task& task, const CompareRequest& request);

}  // namespace tarn::migration
