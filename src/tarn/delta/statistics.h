// The statistics of a file, to and from Delta's JSON.
#pragma once

#include <unordered_map>

#include "tarn/delta/definition.h"
#include "tarn/table/data_file.h"

namespace tarn::delta {

// Whether Delta records the bounds of such a column.
bool HasBounds(const Type& type);

// Thread-safe.
class StatisticsReader {
 public:
  // For the files of a version with `definition`, as columns of `schema`. Keeps that reference.
  StatisticsReader(const Definition& definition, const Schema& schema);

  // Sets the file's rows and statistics, with bounds that hold although Delta's are cut short.
  // False if the rows are not told.
  bool Read(const FileAction& add, DataFile& file) const;

  struct Column {
    const Field* field = nullptr;
    bool has_bounds = true;
    std::unordered_map<std::string_view, Column> members;
  };

 private:
  Column root_;
  size_t prefix_length_;
};

// `wanted` has the columns that get statistics even if the table limits their number.
std::string StatisticsJson(const DataFile& file, const Definition& definition,
                           std::span<const FieldId> wanted);

// For a file that gets a deletion vector.
std::string WithWideBounds(std::string stats, int64_t rows);

}  // namespace tarn::delta
