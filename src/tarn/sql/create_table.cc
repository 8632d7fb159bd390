// CREATE [OR REPLACE] TABLE, with columns or from a query.
#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/constraints.h"
#include "tarn/engine/duck_types.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/results.h"
#include "tarn/sql/row_editor.h"
#include "tarn/sql/statements.h"
#include "tarn/storage/location.h"

namespace tarn::sql {
namespace {

void ParsePartitioning(Context& context, Parser& in, TableDefinition& definition) {
  in.List([&] {
    definition.partitioning.push_back(ParseTerm(in));
    const Term& term = definition.partitioning.back();
    if (in.Accept("AS")) {
      definition.partitioning.back().name = in.Name();
    } else if (in.Peek().kind == Token::kWord && term.column.size() == 1) {
      // Hive declares a partition column here.
      definition.columns.push_back(ParseColumn(context, in, term.column[0]));
    }
  });
}

// Athena's `WITH (key = value, ...)`.
void ParseWith(Parser& in, TableDefinition& definition) {
  for (const auto& [key, value] : ParseProperties(in)) {
    if (EqualsIgnoreCase(key, "partitioning") || EqualsIgnoreCase(key, "partitioned_by")) {
      for (const Token& token : Tokenize(value)) {
        if (token.kind == Token::kString)
          definition.partitioning.push_back(ParseTerm(token.value()));
      }
    } else if (EqualsIgnoreCase(key, "location") || EqualsIgnoreCase(key, "external_location")) {
      definition.location = value;
    } else if (!EqualsIgnoreCase(key, "is_external")) {
      definition.properties[key] = value;
    }
  }
}

void ParseFormat(Parser& in, TableDefinition& definition) {
  const Token& format = in.Peek();
  try {
    definition.properties.merge(
        NormalizeProperties({{std::string(property::kTableType), in.Name()}}));
  } catch (const Error& error) {
    throw in.At(
        format,
        Unsupported("the format {} is not supported", format.source).Hint("{}", error.hint()));
  }
}

bool ParseOption(Context& context, Parser& in, TableDefinition& definition) {
  if (in.Sees("CLUSTERED BY")) throw NotYet(in, "CLUSTERED BY");
  if (in.AcceptAny({"USING", "STORED AS"})) {
    if (!in.Accept("PARQUET")) ParseFormat(in, definition);
  } else if (in.Accept("CLUSTER BY")) {
    definition.clustering = ParseClustering(in);
  } else if (in.AcceptAny({"PARTITIONED BY", "PARTITION BY"})) {
    ParsePartitioning(context, in, definition);
  } else if (in.Accept("LOCATION")) {
    definition.location = in.Text();
  } else if (in.Accept("COMMENT")) {
    definition.properties[std::string(property::kComment)] = in.Text();
  } else if (in.AcceptAny({"TBLPROPERTIES", "OPTIONS"})) {
    definition.properties.merge(ParseProperties(in));
  } else if (in.Accept("WITH")) {
    ParseWith(in, definition);
  } else {
    return false;
  }
  return true;
}

// The rows of `query`, which has the table's columns in their order, go into `editor`.
void Fill(Context& context, RowEditor& editor, const SqlText& query) {
  std::vector<SqlText> casts;
  for (const Field& field : editor.table().schema().fields) {
    casts.emplace_back(
        fmt::format("CAST(#{} AS {})", casts.size() + 1, DuckType(field.type).ToString()));
  }
  context.Query("SELECT " + Joined(casts, ", ") + " FROM (" + query + ")",
                [&](duckdb::DataChunk& rows) { editor.Insert(rows); });
}

}  // namespace

Value ParseDefault(Context& context, Parser& in, const Type& type) {
  const Tokens tokens = in.Until({",", "NOT NULL", "COMMENT", "FIRST", "AFTER"});
  for (const Token& token : tokens) {
    if (token.IsAnyOf({"current_timestamp", "current_date", "current_time", "localtimestamp", "now",
                       "today", "random", "uuid", "gen_random_uuid", "nextval"}) &&
        (&token == tokens.data() || !(&token - 1)->IsAnyOf({"AS", ":"})) &&
        (&token == &tokens.back() || (&token + 1)->kind != Token::kString)) {
      throw in.At(token, Invalid("a default must be a constant")
                             .Hint("Iceberg stores the value, not the expression"));
    }
  }
  Value value = context.Evaluate(context.Rewrite(tokens), type);
  if (type.is_nested() && !value.is_null())
    throw in.At(tokens[0],
                Unsupported("a column of type {} cannot have a default", ToString(type)));
  return value;
}

std::vector<FieldPath> ParseClustering(Parser& in) {
  std::vector<FieldPath> columns;
  if (!in.Accept("NONE")) in.LooseList([&] { columns.push_back(in.Path()); });
  return columns;
}

Field ParseColumn(Context& context, Parser& in, std::string name) {
  Field field{.name = std::move(name), .type = ParseType(in)};
  while (true) {
    if (in.Peek().IsAnyOf({"PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "GENERATED"})) {
      throw in.At(in.Peek(),
                  Unsupported("{} is not supported: the only constraint here is NOT NULL",
                              in.Sees("PRIMARY") ? "PRIMARY KEY" : Upper(in.Peek().source))
                      .Hint("{}", in.Sees("CHECK")
                                      ? "a Delta table takes ALTER TABLE ... ADD CONSTRAINT"
                                      : "ALTER TABLE ... SET IDENTIFIER FIELDS declares a key"));
    }
    if (in.Accept("NOT NULL")) {
      field.required = true;
    } else if (in.Accept("COMMENT")) {
      field.doc = in.Text();
    } else if (in.Accept("DEFAULT")) {
      field.write_default = ParseDefault(context, in, field.type);
    } else if (!in.Accept("NULL")) {
      return field;
    }
  }
}

Listing CreateTable(Context& context, Parser& in, bool replace) {
  const bool if_missing = in.Accept("IF NOT EXISTS");
  const TableName name = context.ParseName(in);
  TableDefinition definition;
  if (in.Sees("("))
    in.List([&] { definition.columns.push_back(ParseColumn(context, in, in.Name())); });
  while (ParseOption(context, in, definition)) {
  }
  definition.properties = NormalizeProperties(definition.properties);
  SqlText query;
  if (in.Accept("AS")) query = context.Rewrite(in.Until({"WITH NO DATA", "WITH DATA"}));
  const bool with_data = !query.empty() && !in.Accept("WITH NO DATA");
  in.Accept("WITH DATA");
  if (query.empty() && definition.columns.empty())
    throw in.Expected("a list of columns, or AS and a query");
  in.ExpectEnd();

  context.caller().Require(Privilege::kModify, name);
  context.catalog().names().RequireNamespace(name.space);
  const TablePtr old = context.transaction().Find(name);
  const bool is_taken = old || context.catalog().names().Find(name);
  if (is_taken && if_missing) return {};
  if (is_taken && !(replace && old)) {
    throw Error(ErrorKind::kAlreadyExists, "{} {} already exists", old ? "table" : "view",
                name.ToString())
        .Hint("{}",
              old ? "add IF NOT EXISTS, or use CREATE OR REPLACE TABLE" : "drop the view first");
  }
  if (!query.empty()) {
    std::vector<Field> columns = context.Describe(query);
    if (definition.columns.empty()) definition.columns = columns;
    if (columns.size() != definition.columns.size())
      throw Invalid("the table has {} columns, but the query {}", definition.columns.size(),
                    columns.size());
  }
  if (old && !definition.location.empty() &&
      Absolute(definition.location) != Canonical(old->location())) {
    throw Invalid("cannot move {} to another location by replacing it", name.ToString())
        .Hint("drop it first");
  }

  // The query still sees the old table, since the new one is staged only after it has run.
  const TablePtr table =
      old ? old->Stage(alter::Replace{definition}) : context.catalog().NewTable(name, definition);
  CheckNewConstraints(context.engine(), table, nullptr, context.stop());
  RowEditor editor(context, table, std::string(kMainBranch), "delete");
  if (with_data) Fill(context, editor, query);
  if (old) editor.DeleteAll();
  context.transaction().Stage(table);
  editor.Finish();
  return query.empty() ? Listing() : CountListing({{"rows", editor.inserted()}});
}

}  // namespace tarn::sql
