// A folder of Parquet files in Hive's style, as its paths and footers describe it.
#pragma once

#include <set>

#include "tarn/base/resources.h"
#include "tarn/parquet/foreign_file.h"
#include "tarn/table/table.h"

namespace tarn::migration {

class ParquetFolder {
 public:
  // `location` may be one file. `types` are those of partition columns, or widen other columns.
  ParquetFolder(ObjectStore& store, const std::string& location, std::span<const Field> types,
                int threads, const std::stop_token& stop);

  // Columns that hold every file's values, partitioned by those in the paths.
  TableDefinition Definition() const;

  // Throws unless other engines can read the files' types.
  void RequirePortable() const;

  // These are for a table that has that definition. The first throws if files have other ids.
  NameMapping Mapping(const Table& table) const;
  std::vector<FilePtr> Files(const Table& table) const;

 private:
  void Take(ForeignFile foreign, const std::string& inside);
  void Merge(std::vector<Field>& merged, std::span<const Field> own, const std::string& prefix,
             std::map<FieldId, FieldId>& ids);
  void TakePartition(DataFile& file, const std::string& inside);
  void Retype(const Field& wanted);
  void SettlePartition(size_t index);
  std::map<FieldId, FieldId> IdsIn(const Table& table) const;
  NameMapping MappingOf(std::span<const Field> fields, const std::map<FieldId, FieldId>& ids) const;

  // Ids are provisional until a table gives its own.
  std::vector<Field> columns_;
  FieldId last_id_ = 0;
  std::map<FieldId, std::set<std::string>> spellings_;
  std::vector<std::string> partition_columns_;
  std::vector<DataFile> files_;
  // For a column and an id that files store for it, the first such file.
  std::map<std::pair<FieldId, FieldId>, std::string> stored_ids_;
  std::string obstacle_;
};

}  // namespace tarn::migration
