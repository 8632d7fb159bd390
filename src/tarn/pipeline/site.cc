#include "tarn/pipeline/site.h"

#include "tarn/pipeline/envelope.h"
#include "tarn/table/schema_evolution.h"

namespace tarn::pipeline {

TableDefinition DefinitionFor(const Spec& spec) {
  TableDefinition definition{OwnColumns(spec), {}, spec.properties};
  if (!spec.partitioning && spec.mode == Spec::kAppend)
    definition.usual_partitioning = {KafkaDay(spec.is_flat)};
  if (!spec.owner.empty()) definition.properties.emplace(property::kOwner, spec.owner);
  // Its bounds would prune nothing, and would put pieces of records into the manifests.
  if (!spec.is_flat)
    definition.properties.emplace(std::string(property::kMetricsPrefix) + "value_bytes", "counts");
  return definition;
}

TablePtr Site::NewTable(const TableName& name, const TableDefinition& definition) const {
  if (!catalog.names().FindNamespace(name.space)) catalog.names().CreateNamespace(name.space, {});
  return catalog.NewTable(name, definition);
}

std::string Site::ResumeFrom(std::string_view place) const {
  return fmt::format("`tarn pipeline resume {}{} --from {}`", spec->name,
                     spec->pattern ? " --topic " + topic : "", place);
}

void Site::RequireUnused(const Table& table) const {
  if (!spec->pattern || !spec->table.name.contains("{topic}") || table.BookmarkOf(source())) return;
  if (table.is_blank() && !table.has_bookmarks()) return;
  throw Halt("table", Invalid("{} is in use, and the topic {} would go there too",
                              table.name().ToString(), topic)
                          .Hint("if it should, run {}", ResumeFrom("earliest")));
}

TablePtr Site::FindOrDefineTable() const {
  TablePtr table = catalog.FindTable(table_name());
  if (!table) table = NewTable(table_name(), DefinitionFor(*spec));
  table->RequireWritable();
  return table;
}

TablePtr Site::WithPartitioning(const TablePtr& table) const {
  if (!LacksPartitioning(*table) ||
      !std::ranges::all_of(*spec->partitioning, [&](const Term& term) {
        return table->schema().Find(term.column) != nullptr;
      }))
    return table;
  TablePtr staged = table;
  try {
    for (const Term& term : *spec->partitioning)
      staged = staged->Stage(alter::ChangePartitioning{.add = term});
  } catch (const Error& error) {
    throw BrokenContract(*table, error.Hint("correct the pipeline's partitionBy"));
  }
  return catalog.Commit(staged, stop);
}

bool Site::LacksPartitioning(const Table& table) const {
  return spec->partitioning && !spec->partitioning->empty() && !table.spec().is_partitioned() &&
         table.is_blank();
}

TablePtr Site::OpenTable(const kafka::TopicInfo& info) const {
  try {
    TablePtr table = FindOrDefineTable();
    // With rows of the topic but no bookmark, it must not start again.
    if (table->BookmarkOf(source()) ||
        !table->BookmarkOfRows(source()).value_or(Bookmark()).offsets.empty())
      return table;
    RequireUnused(*table);
    return catalog.Commit(table->Stage({.advance = Advance{source(), info.id}}, nullptr), stop);
  } catch (const Halt&) {
    throw;
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::kAlreadyExists:
        if (TablePtr other = catalog.FindTable(table_name())) return OpenTable(info);
        [[fallthrough]];
      case ErrorKind::kInvalidInput:
      case ErrorKind::kUnsupported:
      case ErrorKind::kDenied: throw Halt("table", error);
      default: throw;
    }
  }
}

TablePtr Site::Reload(const std::string& table_id) const {
  TablePtr table = catalog.FindTable(table_name());
  if (table && table->id() == table_id) return table;
  throw Halt("table", NotFound("{} was dropped or renamed", table_name().ToString())
                          .Hint("bring it back, or let `tarn pipeline resume {}` start a new one",
                                spec->name));
}

Bookmark Site::RequireBookmark(const Table& table, const kafka::TopicInfo& info) const {
  const auto bookmark = table.BookmarkOf(source());
  if (!bookmark)
    throw Halt("offsets",
               Corrupt("the offsets of {} were removed from {}", topic, table.name().ToString())
                   .Hint("{} goes on after the table's rows", ResumeFrom("table")));
  if (bookmark->is_rolled_back)
    throw Halt("rollback",
               Conflict("{} was rolled back past records of {}", table.name().ToString(), topic)
                   .Hint("{} takes them again, and `--from committed` leaves them out",
                         ResumeFrom("table")));
  if (bookmark->incarnation != info.id)
    throw Halt("offsets", Conflict("the topic {} was deleted and created again", topic)
                              .Hint("{} takes the new topic's records", ResumeFrom("earliest")));
  return *bookmark;
}

Halt Site::BrokenContract(const Table& table, const Error& error) const {
  const std::string owner =
      spec->owner.empty() ? catalog.InheritedProperty(table, property::kOwner) : spec->owner;
  return {
      "contract",
      Invalid("the records of {} do not fit {} (owner: {}): {}", topic, table.name().ToString(),
              owner.empty() ? "not set" : owner, error.what())
          .Hint(
              "{}; then run `tarn pipeline resume {}`",
              error.hint().empty()
                  ? "rename or drop the column with ALTER TABLE, so that a new one takes its place"
                  : error.hint(),
              spec->name)};
}

TablePtr Site::WithColumns(TablePtr table, const alter::MergeColumns& columns) const {
  for (int attempt = 1;; ++attempt) {
    TablePtr staged;
    try {
      Schema schema = table->schema();
      FieldId last_id = 0;
      Evolve(schema, columns, last_id);
      if (schema.fields == table->schema().fields) return table;
      staged = table->Stage(columns);

    } catch (const Error& error) {
      throw BrokenContract(*table, error);
    }
    try {
      return catalog.Commit(staged, stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict || attempt == 10) throw;
    }
    table = catalog.LoadTable(table->name());
  }
}

}  // namespace tarn::pipeline
