#include "tarn/catalog/transfer.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/migrations.h"

namespace tarn {
namespace {

// The others have one row from the start, or describe the processes that use it.
std::vector<std::string> TablesWithContents() {
  std::vector<std::string> tables = CatalogTables();
  for (const char* table : {"tarn_schema", "tarn_generation", "tarn_pipeline_edition",
                            "tarn_leases", "tarn_notes", "tarn_warehouse"})
    std::erase(tables, table);
  return tables;
}

// Other catalogs may share Iceberg's tables.
std::string OwnRowsOf(const std::string& table) {
  return table.starts_with("iceberg_") ? table + " WHERE catalog_name = 'tarn'" : table;
}

void InsertRows(Database& to, const std::string& table, std::span<const Values> rows) {
  const std::string row = "(" + Join(std::vector<std::string>(rows[0].size(), "?"), ", ") + ")";
  Values parameters;
  for (const Values& each : rows) parameters.insert(parameters.end(), each.begin(), each.end());
  to.Run(fmt::format("INSERT INTO {} VALUES {}", table, Join(std::vector(rows.size(), row), ", ")),
         parameters);
}

int64_t CopyInto(Database& from, Database& to) {
  const std::vector<std::string> tables = TablesWithContents();
  std::vector<std::string> queries;
  for (const std::string& table : tables) {
    queries.push_back("SELECT * FROM " + OwnRowsOf(table));
    if (!to.Run(queries.back() + " LIMIT 1").empty())
      throw Error(ErrorKind::kAlreadyExists, "{} already holds a catalog", to.name())
          .Hint(
              "nothing was changed; give an empty database, schema or file. If an earlier move was "
              "cut off, empty this one and do not use it");
  }
  int64_t count = 0;
  to.Transact([&] {
    from.Scan(queries, [&](size_t table, std::span<const Values> rows) {
      InsertRows(to, tables[table], rows);
      count += std::ssize(rows);
    });
    to.CatchUpIds();
  });
  return count;
}

}  // namespace

int64_t CopyCatalog(Database& from, Database& to) {
  Migrate(to);
  return CopyInto(from, to);
}

int64_t MoveCatalog(Database& from, Database& to) {
  Migrate(to);
  int64_t count = 0;
  from.Transact([&] {
    count = CopyInto(from, to);
    for (const std::string& table : TablesWithContents()) {
      from.Run(table.starts_with("iceberg_")
                   ? fmt::format("UPDATE {} SET catalog_name = 'tarn-moved' WHERE catalog_name = "
                                 "'tarn'",
                                 table)
                   : fmt::format("ALTER TABLE {0} RENAME TO moved_{0}", table));
    }
    from.Define("CREATE TABLE tarn_moved (target TEXT NOT NULL)");
    from.Run("INSERT INTO tarn_moved VALUES (?)", {to.name()});
    from.Run("UPDATE tarn_schema SET version = ?", {kMovedVersion});
  });
  return count;
}

}  // namespace tarn
