#include "tarn/migration/rewrite.h"

#include "tarn/engine/constraints.h"
#include "tarn/service/dataset_json.h"

namespace tarn::migration {
namespace {

// Without what holds only in their own table.
std::vector<Field> PortableColumns(std::span<const Field> stored) {
  std::vector<Field> columns;
  for (const Field& field : stored) {
    Field& column =
        columns.emplace_back(Field{0, field.name, field.type, field.required, field.doc});
    column.type.fields = PortableColumns(field.type.fields);
    // Only Delta has narrow integers.
    if (column.type.id == TypeId::kInt) column.type.width = 0;
  }
  return columns;
}

}  // namespace

RewriteReport RewriteTable(const Task& task, const RewriteRequest& request) {
  const Catalog& catalog = task.catalog();
  RequireNewTable(catalog, request.table);
  const Relation source = Open(task, request.source);
  TableDefinition definition{
      .columns = source.table ? PortableColumns(source.table->schema().fields) : source.columns,
      .partitioning = request.partitioning.value_or(std::vector<Term>()),
      .properties = NormalizeProperties(request.properties),
      .clustering = request.clustering};
  if (source.table && !request.partitioning && request.clustering.empty()) {
    definition.partitioning = PartitionTerms(*source.table);
    for (const FieldId key : source.table->clustering())
      definition.clustering.push_back(source.table->schema().PathOf(key));
  }
  // Readers of the copy should not find it less guarded.
  for (const std::string_view key : {property::kOwner, property::kSensitivity}) {
    if (const std::string value = source.table && !IsPath(request.source.from)
                                      ? catalog.InheritedProperty(*source.table, key)
                                      : "";
        !value.empty())
      definition.properties.emplace(key, value);
  }
  TablePtr table = catalog.NewTable(request.table, definition);
  if (!catalog.names().FindNamespace(request.table.space))
    catalog.caller().Require(Privilege::kManage, Securable::Namespace(request.table.space));
  CheckNewConstraints(task.reader.engine(), table, nullptr, task.reader.stop());

  if (request.dry_run) return {table};
  const auto files = std::make_shared<PendingFiles>(table->store());
  Change change{.added = WriteRows(task, table, "FROM " + source.sql, *files)};
  RewriteReport report{.files = std::ssize(change.added)};
  for (const FilePtr& file : change.added) report.rows += file->rows;
  if (!change.empty()) table = table->Stage(std::move(change), files);
  catalog.names().CreateNamespace(request.table.space, {});
  report.table = catalog.Commit(table, task.reader.stop());
  return report;
}

}  // namespace tarn::migration
