// DESCRIBE and SHOW.
#include <algorithm>
#include <functional>
#include <ranges>

#include <duckdb/parser/keyword_helper.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_types.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/results.h"
#include "tarn/sql/statements.h"

namespace tarn::sql {
namespace {

// In backquotes, as Spark and Athena write names, unless it is a plain word that is not reserved.
std::string Spelled(const std::string& name) {
  const std::vector<Token> tokens = Tokenize(name);
  const bool is_word =
      tokens.size() == 1 && tokens[0].kind == Token::kWord && tokens[0].source == name;
  return is_word && duckdb::KeywordHelper::KeywordCategoryType(Lower(name)) !=
                        duckdb::KeywordCategory::KEYWORD_RESERVED
             ? name
             : Quote(name, '`');
}

std::string Spelled(const std::vector<std::string>& path) {
  std::vector<std::string> parts;
  parts.reserve(path.size());
  for (const std::string& name : path) parts.push_back(Spelled(name));
  return Join(parts, ".");
}

std::string Spelled(const TableName& name) {
  return Spelled(Split(name.space, '.')) + "." + Spelled(name.name);
}

std::string TermText(const Schema& schema, FieldId source, const Transform& transform) {
  return transform.Of(Spelled(schema.PathOf(source)));
}

std::string PartitioningText(const Table& table) {
  std::vector<std::string> terms;
  for (const PartitionField& field : table.spec().fields) {
    if (field.transform.kind != Transform::kVoid)
      terms.push_back(TermText(table.schema(), field.source, field.transform));
  }
  return Join(terms, ", ");
}

std::string ClusteringText(const Table& table) {
  std::vector<std::string> columns;
  for (const FieldId key : table.clustering())
    columns.push_back(Spelled(table.schema().PathOf(key)));
  return Join(columns, ", ");
}

std::string OrderText(const Table& table) {
  std::vector<std::string> terms;
  for (const SortField& key : table.sort_order().fields) {
    terms.push_back(
        fmt::format("{} {} NULLS {}", TermText(table.schema(), key.source, key.transform),
                    key.descending ? "DESC" : "ASC", key.nulls_first ? "FIRST" : "LAST"));
  }
  return Join(terms, ", ");
}

std::string CreateStatement(const Table& table) {
  std::vector<std::string> lines;
  for (const Field& field : table.schema().fields) {
    std::string& line = lines.emplace_back(fmt::format(
        "  {} {}{}", Spelled(field.name), ToString(field.type), field.required ? " NOT NULL" : ""));
    if (!field.write_default.is_null())
      line += " DEFAULT " + DuckValue(field.type, field.write_default).ToSQLString();
    if (!field.doc.empty()) line += " COMMENT " + Quote(field.doc, '\'');
  }
  std::string text = fmt::format("CREATE TABLE {} (\n{})\nUSING {}\n", Spelled(table.name()),
                                 Join(lines, ",\n"), table.format());
  if (table.spec().is_partitioned())
    text += fmt::format("PARTITIONED BY ({})\n", PartitioningText(table));
  if (!table.clustering().empty()) text += fmt::format("CLUSTER BY ({})\n", ClusteringText(table));
  lines.clear();
  Properties properties = table.ShownProperties();
  std::erase_if(properties, [](const auto& entry) { return IsBookkeeping(entry.first); });
  for (const auto& [key, value] : properties)
    lines.push_back(fmt::format("  {} = {}", Quote(key, '\''), Quote(value, '\'')));
  return text + fmt::format("TBLPROPERTIES (\n{})", Join(lines, ",\n"));
}

std::optional<View> FindView(const Context& context, const TableName& name) {
  return context.catalog().views().Find(name).transform(
      [](const StoredView& view) { return CurrentOf(view.metadata); });
}

std::vector<Field> ColumnsOf(Context& context, const TableRef& ref) {
  if (!ref.listing.empty()) return context.Describe("FROM " + ref.Sql());
  if (auto view = FindView(context, ref.name)) return std::move(view->columns);
  return context.transaction().Load(ref.name)->Resolve(ref.branch()).schema->fields;
}

Listing Formatted(const Table& table) {
  Listing listing = TextListing({"name", "value"});
  listing.rows.push_back({"table", table.name().ToString()});
  for (const auto& [name, value] : table.Facts()) listing.rows.push_back({name, value});
  const auto snapshot = table.Head().snapshot;
  listing.rows.push_back(
      {"current_snapshot_id", snapshot ? Value(std::to_string(*snapshot)) : Value()});
  listing.rows.push_back({"partitioned_by", PartitioningText(table)});
  if (!table.clustering().empty()) listing.rows.push_back({"clustered_by", ClusteringText(table)});
  listing.rows.push_back({"sort_order", OrderText(table)});
  for (const Field& field : table.schema().fields) {
    listing.rows.push_back(
        {"column " + field.name, ToString(field.type) + (field.required ? " NOT NULL" : "")});
  }
  for (const auto& [key, value] : table.properties())
    listing.rows.push_back({"property " + key, value});
  return listing;
}

Listing History(const Table& table) {
  const Type text{TypeId::kString};
  Listing listing{{{.name = "version", .type = {TypeId::kLong}},
                   {.name = "timestamp", .type = {TypeId::kTimestampTz}},
                   {.name = "operation", .type = text},
                   {.name = "summary", .type = Type::Map(text, text)}}};
  for (const auto versions = table.history();
       const Version& version : versions | std::views::reverse) {
    Values summary;
    for (const auto& [key, value] : version.summary) summary.insert(summary.end(), {key, value});
    listing.rows.push_back(
        {version.id, version.timestamp_ms * 1000, version.operation, std::move(summary)});
  }
  return listing;
}

// `[LIKE] 'pattern'`, where * and % match any run and | separates choices.
std::function<bool(const std::string&)> ParsePattern(Parser& in) {
  std::string pattern = in.Accept("LIKE") || !in.done() ? Lower(in.Text()) : "*";
  in.ExpectEnd();
  std::ranges::replace(pattern, '%', '*');
  return [choices = Split(pattern, '|')](const std::string& name) {
    return std::ranges::any_of(choices, [&](const std::string& choice) {
      return fnmatch(choice.c_str(), Lower(name).c_str(), 0) == 0;
    });
  };
}

Listing ShowRelations(Context& context, Parser& in, bool only_views) {
  const Names names = context.catalog().names();
  const std::string space =
      in.AcceptAny({"IN", "FROM"}) ? NamespaceOf(in.Path()) : context.default_space();
  const auto matches = ParsePattern(in);
  Listing listing = TextListing({"namespace", "name"});
  for (const std::string& each :
       space.empty() ? names.Namespaces() : std::vector{names.RequireNamespace(space)}) {
    for (const Pointer& pointer : context.transaction().List(each)) {
      if ((pointer.is_view || !only_views) && matches(pointer.name.name))
        listing.rows.push_back({each, pointer.name.name});
    }
  }
  return listing;
}

Listing ShowNamespaces(Context& context, Parser& in) {
  const std::string parent = in.AcceptAny({"IN", "FROM"}) ? NamespaceOf(in.Path()) : "";
  const Names names = context.catalog().names();
  const std::string stored = parent.empty() ? "" : names.RequireNamespace(parent);
  const auto matches = ParsePattern(in);
  Listing listing = TextListing({"namespace"});
  for (const std::string& space : names.NamespacesBelow(stored, /*at_any_depth=*/true)) {
    if (matches(space)) listing.rows.push_back({space});
  }
  return listing;
}

Listing ShowProperties(Context& context, Parser& in) {
  const TableName name = context.ParseName(in);
  std::string only;
  if (in.Sees("(")) in.List([&] { only = StoredKey(ParsePropertyKey(in)); });
  in.ExpectEnd();
  const auto view = FindView(context, name);
  Listing listing = TextListing({"key", "value"});
  for (const auto& [key, value] :
       view ? view->properties : context.transaction().Load(name)->ShownProperties()) {
    if (only.empty() || key == only) listing.rows.push_back({key, value});
  }
  return listing;
}

}  // namespace

std::optional<Listing> Describe(Context& context, Parser& in) {
  in.Accept("TABLE");
  const bool has_mode =
      in.Peek().IsAnyOf({"FORMATTED", "EXTENDED", "DETAIL", "HISTORY"}) && in.Peek(1).is_name();
  const std::string mode = has_mode ? Upper(in.Name()) : "";
  // A query, or a relation of DuckDB's.
  if (!in.Peek().is_name() || context.SeesTemporary(in) || in.Sees("information_schema ."))
    return std::nullopt;
  const std::vector<std::string> path = in.Path();
  if (!in.done() && !has_mode) return std::nullopt;
  const int64_t limit = mode == "HISTORY" && in.Accept("LIMIT") ? in.Integer() : INT64_MAX;
  in.ExpectEnd();
  const TableRef ref = context.Resolve(path);
  if (mode == "HISTORY") {
    Listing history = History(*context.transaction().Load(ref.name));
    history.rows.resize(std::min<int64_t>(limit, std::ssize(history.rows)));
    return history;
  }
  if (has_mode && !FindView(context, ref.name))
    return Formatted(*context.transaction().Load(ref.name));
  Listing listing = TextListing({"col_name", "data_type", "nullable", "comment"});
  listing.columns[2].type = {TypeId::kBoolean};
  for (const Field& field : ColumnsOf(context, ref)) {
    listing.rows.push_back({field.name, ToString(field.type), !field.required,
                            field.doc.empty() ? Value() : field.doc});
  }
  return listing;
}

std::optional<Listing> Show(Context& context, Parser& in) {
  if (in.AcceptAny({"DATABASES", "SCHEMAS", "NAMESPACES"})) return ShowNamespaces(context, in);
  if (const bool views = in.Accept("VIEWS"); views || in.Accept("TABLES"))
    return ShowRelations(context, in, views);
  if (in.Accept("GRANTS")) return ShowGrants(context, in);
  if (in.Accept("TBLPROPERTIES")) return ShowProperties(context, in);
  if (in.AcceptAny({"COLUMNS FROM", "COLUMNS IN"})) {
    std::vector<std::string> path = in.Path();
    if (in.AcceptAny({"FROM", "IN"})) path.insert(path.begin(), NamespaceOf(in.Path()));
    in.ExpectEnd();
    Listing listing = TextListing({"col_name"});
    for (const Field& field : ColumnsOf(context, context.Resolve(path)))
      listing.rows.push_back({field.name});
    return listing;
  }
  if (!in.AcceptAny({"CREATE TABLE", "CREATE VIEW"})) return std::nullopt;
  const TableName name = context.ParseName(in);
  in.ExpectEnd();
  Listing listing = TextListing({"statement"});
  if (const auto view = FindView(context, name)) {
    std::vector<std::string> columns;
    for (const Field& column : view->columns) columns.push_back(Spelled(column.name));
    listing.rows = {
        {fmt::format("CREATE VIEW {} ({}) AS\n{}", Spelled(name), Join(columns, ", "), view->sql)}};
  } else {
    listing.rows = {{CreateStatement(*context.transaction().Load(name))}};
  }
  return listing;
}

}  // namespace tarn::sql
