// Finds a table's fields in one Parquet file by id or name, and reshapes what is read to their
// types.
#pragma once

#include <optional>

#include <duckdb.hpp>

#include "tarn/table/table.h"

namespace duckdb {
class ParquetReader;
struct ParquetColumnSchema;
}  // namespace duckdb

namespace tarn {

// How the values of one field come from the columns of a file, or from the children of a struct.
struct Mapping {
  std::optional<size_t> source;  // Without one, every row has `constant`.
  duckdb::Value constant = duckdb::Value();
  std::vector<Mapping> children;
  bool wraps = false;  // The source is not the struct, but its only field.

  // `from` is the source, and is ignored for a constant.
  void Apply(duckdb::Vector* from, duckdb::Vector& to, size_t count) const;
};

class ColumnMapper {
 public:
  // Keeps the references.
  ColumnMapper(duckdb::ParquetReader& reader, const Table& table, const DataFile& file);

  // Also tells the reader which type to give the column, where it has a choice.
  Mapping Map(const Field& column);

 private:
  using Columns = duckdb::vector<duckdb::ParquetColumnSchema>;

  std::optional<FieldId> StoredId(const duckdb::ParquetColumnSchema& column) const;
  Columns::iterator Find(const Field& field, Columns& columns, const NameMapping& names) const;
  Mapping MapField(const Field& field, Columns& columns, const NameMapping& names);
  Mapping MapColumn(const Field& field, Columns& columns, size_t index, const NameMapping& names);
  Mapping MapElement(const Field& element, duckdb::ParquetColumnSchema& list,
                     const NameMapping& names);
  duckdb::Value Absent(const Field& field) const;

  duckdb::ParquetReader& reader_;
  const Table& table_;
  const DataFile& file_;
  bool has_ids_ = false;
};

}  // namespace tarn
