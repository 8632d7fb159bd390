#include "tarn/migration/source.h"

#include "tarn/base/text.h"
#include "tarn/engine/constraints.h"
#include "tarn/engine/exact_casts.h"
#include "tarn/engine/table_writer.h"
#include "tarn/migration/parquet_folder.h"
#include "tarn/sql/names.h"
#include "tarn/storage/location.h"

namespace tarn::migration {
namespace {

void FindAllByName(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.stored.is_found_by_name = true;
    FindAllByName(field.type.fields);
  }
}

// They are scanned as the files of a table that is never committed, so that S3, partition folders
// and pruning work as they do for any table.
Relation OpenFiles(const Task& task, const std::string& path) {
  task.catalog().caller().RequireAdministrator("read files outside a table");
  const std::string location = Absolute(path);
  const ParquetFolder folder(*task.warehouse.store(), location, {},
                             task.reader.engine().resources().threads, task.reader.stop());
  TableDefinition definition = folder.Definition();
  definition.properties = {{std::string(property::kFormatVersion), "3"},
                           {std::string(property::kExtraLocations), location}};
  const TablePtr table = task.catalog().NewTable({"migration", "source"}, definition);
  auto schema = std::make_shared<Schema>(table->schema());
  FindAllByName(schema->fields);
  ScanPlan plan;
  for (FilePtr& file : folder.Files(*table)) plan.tasks.push_back({std::move(file)});
  return {task.reader.Hold(table, {.schema = schema}, std::move(plan)), {}, table};
}

Relation OpenTable(const Task& task, const std::string& text) {
  const TableName name = ParseTableName(text);
  // It may name a branch, and only a query can tell that it does not.
  if (!name.name.contains('@') && !task.catalog().names().Find(name))
    task.catalog().LoadTable(name);
  return {sql::SqlName(name), {}, task.reader.Find(name)};
}

}  // namespace

bool IsPath(std::string_view from) {
  return from.contains('/') || from.starts_with('.') || Lower(from).ends_with(".parquet");
}

Relation Open(const Task& task, const Source& source) {
  std::string_view select = Trim(source.select);
  while (select.ends_with(';')) select = Trim(select.substr(0, select.size() - 1));
  if (source.from.empty() && select.empty())
    throw Invalid("there is nothing to read").Hint("name a table or a folder, or give a query");
  Relation rows;
  if (!source.from.empty())
    rows = IsPath(source.from) ? OpenFiles(task, source.from) : OpenTable(task, source.from);
  if (!select.empty()) {
    const std::string with =
        rows.sql.empty() ? "" : fmt::format("WITH source AS NOT MATERIALIZED (FROM {}) ", rows.sql);
    rows = {fmt::format("({}FROM (\n{}\n))", with, select)};
  }
  rows.columns = task.reader.Describe("FROM " + rows.sql);
  return rows;
}

std::vector<FilePtr> WriteRows(const Task& task, const TablePtr& table, const std::string& query,
                               PendingFiles& files) {
  const std::vector<Field>& columns = table->schema().fields;
  Engine& engine = task.reader.engine();
  TableWriter writer(*table, columns, files, engine.resources());
  task.reader.Read(
      fmt::format("SELECT {} FROM ({})", ExactColumns(task.reader.Describe(query), columns), query),
      columns, [&](Batch batch) { writer.Append(std::move(batch)); });
  std::vector<FilePtr> written = writer.Finish();
  CheckNewRows(engine, table, written, files, task.reader.stop());
  return written;
}

std::string QuotedPath(const FieldPath& path, char quote) {
  std::vector<std::string> parts;
  parts.reserve(path.size());
  for (const std::string& part : path) parts.push_back(Quote(part, quote));
  return Join(parts, ".");
}

void RequireNewTable(const Catalog& catalog, const TableName& name) {
  CheckNewNamespace(name.space);
  if (catalog.names().Find(name))
    throw Error(ErrorKind::kAlreadyExists, "{} already exists", name.ToString())
        .Hint("choose a new name, or drop it first");
}

}  // namespace tarn::migration
