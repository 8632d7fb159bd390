#include "tarn/migration/cutover.h"

#include "tarn/base/text.h"
#include "tarn/engine/exact_casts.h"

namespace tarn::migration {
namespace {

// In the summary of a view's version.
constexpr const char* kTableKey = "tarn.cutover.table";
constexpr const char* kPreviousKey = "tarn.cutover.previous-version";

enum Dialect : size_t { kTarn, kSpark, kTrino };

std::string TypeIn(Dialect dialect, const Field& column) {
  if (dialect == kTarn) return SqlType(column.type);
  const auto choose = [&](const char* spark, const char* trino) {
    return dialect == kSpark ? spark : trino;
  };
  switch (column.type.id) {
    case TypeId::kBoolean:
    case TypeId::kInt:
    case TypeId::kLong:
    case TypeId::kDouble:
    case TypeId::kDecimal:
    case TypeId::kDate: return ToString(column.type);
    case TypeId::kFloat: return choose("float", "real");
    case TypeId::kString: return choose("string", "varchar");
    case TypeId::kBinary: return choose("binary", "varbinary");
    case TypeId::kTimestamp: return choose("timestamp_ntz", "timestamp(6)");
    case TypeId::kTimestampTz: return choose("timestamp", "timestamp(6) with time zone");
    default:
      throw Unsupported("column \"{}\" would need a cast to {}, which engines do differently",
                        column.name, ToString(column.type))
          .Hint("give the table's column the view's type");
  }
}

std::string QueryIn(Dialect dialect, const TableName& table,
                    std::span<const CompareReport::Column> columns) {
  const char quote = dialect == kSpark ? '`' : '"';
  std::vector<std::string> outputs;
  for (const auto& [name, types, path, checksums] : columns) {
    std::string value = QuotedPath(path, quote);
    if (ToString(types[0]) != ToString(types[1]))
      value =
          fmt::format("CAST({} AS {})", value, TypeIn(dialect, {.name = name, .type = types[0]}));
    outputs.push_back(value == Quote(name, quote) ? value : value + " AS " + Quote(name, quote));
  }
  // To Trino, a nested namespace is one schema with dots in its name.
  FieldPath relation = dialect == kTrino ? FieldPath{table.space} : Split(table.space, '.');
  relation.push_back(table.name);
  return fmt::format("SELECT {} FROM {}", Join(outputs, ", "), QuotedPath(relation, quote));
}

void PointAt(View& view, const TableName& table, std::span<const CompareReport::Column> columns) {
  view.sql = QueryIn(kTarn, table, columns);
  view.translations = {{"spark", QueryIn(kSpark, table, columns)},
                       {"trino", QueryIn(kTrino, table, columns)}};
  view.summary = {{kTableKey, table.ToQuoted()}};
}

StoredView RequireView(const Catalog& catalog, const TableName& name) {
  catalog.caller().Require(Privilege::kModify, name);
  if (auto view = catalog.views().Find(name)) return *std::move(view);
  throw NotFound("view {} does not exist", name.ToString())
      .Hint("`tarn migrate cutover {} --to OLD_TABLE --create` makes it", name.ToString());
}

// A view is read with the privileges of whoever reads it.
std::vector<std::string> WarningsFor(const Catalog& catalog, const TableName& view,
                                     const Table& table) {
  std::vector<std::string> warnings;
  for (const Role& role : catalog.access().Roles()) {
    const Caller reader{.grants = role.grants};
    if (reader.Has(Privilege::kSelect, view) && !reader.Has(Privilege::kSelect, table.name()))
      warnings.push_back(fmt::format("the role {} may read the view, but needs SELECT on {} too",
                                     role.name, table.name().ToString()));
  }
  if (!catalog.IsIcebergToEngines(*catalog.names().Find(table.name())))
    warnings.push_back(fmt::format("other engines find {} through the view only once UniForm is on",
                                   table.name().ToString()));
  return warnings;
}

std::string TableOf(const iceberg::ViewMetadata& view) {
  return GetText(view.versions.at(view.current_version).summary, kTableKey, "");
}

}  // namespace

CutoverReport CreateViewOf(const Task& task, const TableName& name, const TableName& table_name) {
  const Catalog& catalog = task.catalog();
  const TablePtr table = catalog.LoadTable(table_name);
  const std::string to = table->name().ToQuoted();
  if (const auto old = catalog.views().Find(name); old && TableOf(old->metadata) == to)
    return {true, to, to, old->metadata.current_version};
  RequireNewTable(catalog, name);
  View view{.default_namespace = name.space, .columns = table->schema().fields};
  std::vector<CompareReport::Column> columns;
  for (Field& column : view.columns) {
    columns.push_back({column.name, {column.type, column.type}, {column.name}});
    column = {.name = column.name, .type = column.type, .doc = column.doc};
  }
  PointAt(view, table->name(), columns);
  catalog.names().CreateNamespace(name.space, {});
  const StoredView stored = catalog.views().Create(name, UpdatesFor(view, catalog.clock().NowMs()));
  return {true, "", to, stored.metadata.current_version, {}, WarningsFor(catalog, name, *table)};
}

CutoverReport CutOver(const Task& task, const TableName& name, const TableName& table_name,
                      CompareRequest how) {
  const Catalog& catalog = task.catalog();
  const StoredView old = RequireView(catalog, name);
  const TablePtr table = catalog.LoadTable(table_name);
  CutoverReport report{false, TableOf(old.metadata), table->name().ToQuoted(),
                       old.metadata.current_version};
  report.is_done = report.from == report.to;
  if (report.is_done) return report;

  // The view is what readers get now, so that is what must not change.
  how.left = {name.ToQuoted()};
  how.right = {table->name().ToQuoted()};
  how.columns.clear();
  const CompareReport& comparison = report.comparison.emplace(CompareRows(task, how));
  if (!comparison.is_equal()) return report;

  View view = CurrentOf(old.metadata);
  std::vector<CompareReport::Column> columns = comparison.columns;
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i].types = {view.columns.at(i).type, table->schema().Get(columns[i].right_path).type};
  PointAt(view, table->name(), columns);
  view.summary[kPreviousKey] = std::to_string(old.metadata.current_version);
  view.properties.clear();
  if (RequireView(catalog, name).file != old.file)
    throw Conflict("{} was changed during the comparison", name.ToString()).Hint("run it again");
  report.version = catalog.views()
                       .Change(name, UpdatesFor(view, catalog.clock().NowMs()), old.metadata.uuid)
                       .metadata.current_version;
  report.is_done = true;
  report.warnings = WarningsFor(catalog, name, *table);
  if (report.from.empty())
    report.warnings.emplace_back(
        "the view now shows all of the table: a filter or mask in its earlier query is gone");
  return report;
}

CutoverReport CutBack(const Task& task, const TableName& name) {
  const iceberg::ViewMetadata view = RequireView(task.catalog(), name).metadata;
  const auto previous =
      static_cast<int>(GetNumber(view.versions.at(view.current_version).summary, kPreviousKey, 0));
  if (previous == 0)
    throw Invalid("no cutover made the current version of {}", name.ToString())
        .Hint("there is nothing to go back to");
  if (!view.versions.contains(previous))
    throw NotFound("version {} of {} has expired", previous, name.ToString())
        .Hint("replace the view with CREATE OR REPLACE VIEW");
  const std::array<iceberg::ViewUpdate, 1> back = {
      iceberg::update::SetCurrentViewVersion{previous}};
  iceberg::ViewMetadata earlier = view;
  earlier.current_version = previous;
  // Readers should not be sent to a table that has been dropped since.
  if (const std::string table = TableOf(earlier); !table.empty())
    task.catalog().LoadTable(TableName::Parse(table));
  task.catalog().views().Change(name, back, view.uuid);
  return {true, TableOf(view), TableOf(earlier), previous};
}

}  // namespace tarn::migration
