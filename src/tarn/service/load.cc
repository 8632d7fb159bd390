#include "tarn/service/load.h"

#include <algorithm>

#include "tarn/base/text.h"
#include "tarn/engine/constraints.h"
#include "tarn/engine/table_writer.h"
#include "tarn/storage/pending_files.h"

namespace tarn {
namespace {

// The options that define a table may be repeated for later loads, but not changed by them.
void RequireSameDefinition(const Table& table, const LoadRequest& request,
                           const Properties& properties) {
  const auto refuse = [&](std::string_view option) {
    return Invalid("{} exists, and differs from what {} asks for", table.name().ToString(), option)
        .Hint("leave out {}, or change the table with ALTER TABLE", option);
  };
  const auto is_same = [&](const Term& term, const PartitionField& field) {
    return table.schema().Get(term.column).id == field.source && term.transform == field.transform;
  };
  if (!request.partitioning.empty() &&
      !std::ranges::equal(request.partitioning, table.spec().fields, is_same))
    throw refuse("--partition-by");
  for (const Field& given : request.reading.types) {
    if (ToString(table.schema().Get(FieldPath{given.name}).type) != ToString(given.type))
      throw refuse("--type");
  }
  Properties stored = table.ShownProperties();
  stored[std::string(property::kTableType)] = table.format();
  for (const auto& [key, value] : properties) {
    if (GetText(stored, key, "") != value)
      throw refuse(key == property::kTableType ? "--format" : "--property");
  }
}

TablePtr NewTable(Warehouse& warehouse, const LoadRequest& request, const InputFiles& input,
                  const Properties& properties) {
  const TableDefinition definition{input.InferColumns(), request.partitioning, properties};
  ForEachField(definition.columns, [&](const Field& field) {
    if (!field.type.has_nanos() || GetNumber(properties, property::kFormatVersion, 2) >= 3) return;
    throw Unsupported("column \"{}\" has nanoseconds, which need format version 3", field.name)
        .Hint("give --property format-version=3, or another type with --type");
  });
  CheckNewNamespace(request.table.space);
  return warehouse.catalog(true).NewTable(request.table, definition);
}

}  // namespace

LoadReport Load(Warehouse& warehouse, const LoadRequest& request, const Progress& progress,
                const std::stop_token& stop) {
  const Properties properties = NormalizeProperties(request.properties);
  TablePtr table = warehouse.exists() && warehouse.catalog().names().Find(request.table)
                       ? warehouse.catalog().LoadTable(request.table)
                       : nullptr;
  if (table) {
    table->RequireWritable();
    RequireSameDefinition(*table, request, properties);
  }
  const InputFiles input(warehouse.engine(), request.files, request.reading, progress, stop);
  for (const std::string& note : input.Notes(!table)) warehouse.Notify(note);
  LoadReport report{.created = !table};
  if (!table) table = NewTable(warehouse, request, input, properties);
  report.table = table->name();

  const size_t commits = request.commit_each ? input.size() : 1;
  Resources share = warehouse.engine().resources();
  const int writers = static_cast<int>(std::min<size_t>(commits, share.threads));
  share = {share.threads / writers, share.memory / writers};
  std::vector<Change> changes(commits);
  std::vector<std::shared_ptr<PendingFiles>> files(commits);
  ParallelFor(commits, writers, [&](size_t commit) {
    files[commit] = std::make_shared<PendingFiles>(table->store());
    const TablePtr own = table->ForAnotherCommit();
    TableWriter writer(*own, table->schema().fields, *files[commit], share);
    for (size_t file = commit; file < input.size(); file += commits) {
      input.Read(file, table->schema().fields,
                 [&](Batch batch) { writer.Append(std::move(batch)); });
    }
    changes[commit].added = writer.Finish();
    files[commit]->Settle();  // Frees their descriptors.
  });
  for (size_t commit = 0; commit < commits; ++commit) {
    try {
      CheckNewRows(warehouse.engine(), table, changes[commit].added, *files[commit], stop);
    } catch (const Error& error) {
      throw request.commit_each || request.files.size() == 1 ? error.In(request.files[commit])
                                                             : error;
    }
  }

  Catalog& catalog = warehouse.catalog();
  if (report.created) catalog.names().CreateNamespace(report.table.space, {});
  for (size_t commit = 0; commit < commits; ++commit) {
    if (changes[commit].empty()) continue;
    for (const FilePtr& file : changes[commit].added) report.rows += file->rows;
    try {
      table = catalog.Commit(table->Stage(std::move(changes[commit]), files[commit]), stop);
    } catch (const Error& error) {
      // Another load has created the table meanwhile, perhaps with other types.
      if (error.kind() == ErrorKind::kAlreadyExists && catalog.FindTable(request.table))
        return Load(warehouse, request, progress, stop);
      if (report.commits == 0) throw;
      throw error.Hint("the files before {} are committed; load the others again",
                       request.files[commit]);
    }
    ++report.commits;
  }
  if (report.created && report.commits == 0) catalog.Commit(table, stop);
  return report;
}

}  // namespace tarn
