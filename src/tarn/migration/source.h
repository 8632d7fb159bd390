// The rows that a migration reads, and writing them into a table.
#pragma once

#include "tarn/service/warehouse.h"
#include "tarn/sql/query_reader.h"
#include "tarn/storage/pending_files.h"

namespace tarn::migration {

// One run of a migration command. What it refers to outlives it.
struct Task {
  const Catalog& catalog() const { return reader.catalog(); }

  Warehouse& warehouse;
  sql::QueryReader& reader;
};

struct Source {
  // A table or view, or Parquet files in a folder. It may be empty if there is a query.
  std::string from;
  std::string select;  // A query, in which `source` stands for the above.
};

// Whether a source's text names files, and not a table.
bool IsPath(std::string_view from);

struct Relation {
  std::string sql;  // What follows FROM.
  std::vector<Field> columns;
  TablePtr table;  // If the rows are just those of a table, or of a folder.
};

// Reading files needs an administrator.
Relation Open(const Task& task, const Source& source);

// Writes the rows of `query` as data files, matching its columns by name. Throws on a value that
// would not survive the change of type.
std::vector<FilePtr> WriteRows(const Task& task, const TablePtr& table, const std::string& query,
                               PendingFiles& files);

// `name`, or `name.field`, in the quotes of a dialect.
std::string QuotedPath(const FieldPath& path, char quote = '"');

void RequireNewTable(const Catalog& catalog, const TableName& name);

}  // namespace tarn::migration
