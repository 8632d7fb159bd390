// The statistics of a file, to and from Delta's JSON.
#pragma once

#include "tarn/delta/definition.h"
#include "tarn/table/data_file.h"
#include "tarn/table/predicate.h"

namespace tarn::delta {

// Whether Delta records the bounds of such a column.
bool HasBounds(const Type& type);

// Thread-safe.
class StatisticsReader {
 public:
  // For the files of a version with `definition`, as columns of `schema`. Keeps that reference.
  // With a filter, it reads only the columns that the filter tests.
  StatisticsReader(const Definition& definition, const Schema& schema,
                   const Predicate* filter = nullptr);

  // Sets the file's rows and statistics, with bounds that hold although Delta's are cut short.
  // False if the rows are not told.
  bool Read(const FileAction& add, DataFile& file, bool with_bounds = true) const;

  struct Column {
    const Field* field = nullptr;
    bool has_bounds = true;
    size_t slot = 0;  // Among `blanks_`.
    std::vector<Column> members;
  };

 private:
  Column root_;
  std::vector<ColumnStats> blanks_;  // One for each primitive column, in order of field id.
  size_t prefix_length_;
};

// `wanted` has the columns that get statistics even if the table limits their number.
std::string StatisticsJson(const DataFile& file, const Definition& definition,
                           std::span<const FieldId> wanted);

// For a file that gets a deletion vector.
std::string WithWideBounds(std::string stats, int64_t rows);

}  // namespace tarn::delta
