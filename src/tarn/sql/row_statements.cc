// INSERT, UPDATE, DELETE, MERGE and TRUNCATE. DuckDB binds INSERT. The others become one query
// that says what to do with each row, since DuckDB's own differ from Spark's in ways that matter.
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_types.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/results.h"
#include "tarn/sql/row_editor.h"
#include "tarn/sql/statements.h"

namespace tarn::sql {
namespace {

using Assignments = std::map<FieldId, SqlText>;

// One `WHEN ... THEN ...`, or the whole of an UPDATE or DELETE.
struct Clause {
  RowEditor::Action action = RowEditor::kDelete;
  SqlText condition = "true";
  Assignments values;
};

SqlText Cast(const SqlText& value, const Type& type) {
  return "CAST(" + value + " AS " + DuckType(type).ToString() + ")";
}

SqlText DefaultOf(const Field& field) {
  return DuckValue(field.type, field.write_default).ToSQLString();
}

// The table that a statement changes, and the SQL that speaks of it.
class Target {
 public:
  Target(Context& context, Parser& in, const char* verb, Privilege needed = Privilege::kModify)
      : context_(context),
        path_(in.Path()),
        ref_(Writable(context, path_, needed)),
        editor_(context, context.transaction().Load(ref_.name), ref_.branch(), verb),
        alias_(ref_.name.name) {}

  void ParseAliasFrom(Parser& in) {
    if (const Token* alias = ParseAlias(in)) alias_ = alias->value();
  }

  const TableRef& ref() const { return ref_; }
  RowEditor& editor() { return editor_; }
  const Table& table() const { return editor_.table(); }
  const Schema& schema() const { return editor_.table().schema(); }

  SqlText Expression(Tokens tokens) const { return "(" + context_.Rewrite(tokens, path_) + ")"; }
  SqlText Relation(Tokens tokens) const { return context_.RewriteFrom(tokens); }

  SqlText Scan(const SqlText& condition, bool delete_whole_files = false) {
    return editor_.Target(alias_, condition, delete_whole_files) + " AS " + QuoteName(alias_);
  }

  const Field& ParseField(Parser& in) const {
    const Token& first = in.Peek();
    const std::vector<std::string> path = in.Path();
    std::span<const std::string> name = path;
    for (const auto& prefix : {path_, {alias_}}) {
      if (path.size() > prefix.size() &&
          std::ranges::equal(std::span(path).first(prefix.size()), prefix, EqualsIgnoreCase)) {
        if (schema().Find(std::span(path).subspan(prefix.size())) != nullptr ||
            schema().Find(path) == nullptr)
          name = std::span(path).subspan(prefix.size());
      }
    }
    try {
      return schema().Get(name);
    } catch (const Error& error) {
      throw in.At(first, error);
    }
  }

  void Assign(Assignments& values, const Field& field, const Parser& in, Tokens value) const {
    const auto ancestry = schema().Ancestry(field.id);
    for (const auto& [other, text] : values) {
      if (std::ranges::contains(ancestry, other, &Field::id) ||
          std::ranges::contains(schema().Ancestry(other), &field)) {
        throw in.At(value[0], Invalid("column \"{}\" is assigned more than once", field.name));
      }
    }
    if (std::any_of(ancestry.begin(), ancestry.end() - 1,
                    [](const Field* outer) { return outer->type.id != TypeId::kStruct; })) {
      throw in.At(value[0], Invalid("cannot assign to \"{}\" inside a list or map", field.name)
                                .Hint("assign the whole column"));
    }
    values[field.id] =
        value.size() == 1 && value[0].Is("DEFAULT") ? DefaultOf(field) : Expression(value);
  }

  Assignments ParseAssignments(Parser& in) const {
    Assignments values;
    do {
      const Field& field = ParseField(in);
      in.Expect("=");
      Assign(values, field, in, in.Until({",", "FROM", "WHERE", "WHEN", "RETURNING"}));
    } while (in.Accept(","));
    return values;
  }

  // The select list for rows to which the first of `clauses` that holds applies. `writes` says
  // whether the statement has new rows at all.
  SqlText Select(const std::vector<Clause>& clauses, bool writes) const {
    const auto choose = [&](const auto& value_of) {
      SqlText choice = "CASE";
      for (const Clause& clause : clauses)
        choice += " WHEN " + clause.condition + " THEN " + value_of(clause);
      return choice + " END";
    };
    const bool has_row = clauses[0].action != RowEditor::kInsert;
    const auto own = [&](const std::string& column) {
      return has_row ? QuoteName(alias_) + "." + QuoteName(column) : "NULL::BIGINT";
    };
    std::vector<SqlText> outputs;
    for (const Field& field : writes ? schema().fields : std::vector<Field>()) {
      outputs.push_back(choose([&](const Clause& clause) {
        return Cast(clause.action == RowEditor::kDelete
                        ? "NULL"
                        : NewValue(field, has_row ? own(field.name) : "", clause.values),
                    field.type);
      }));
    }
    if (writes && editor_.table().has_row_lineage())
      outputs.insert(outputs.end(), {own("_row_id"), "NULL::BIGINT"});
    outputs.push_back("coalesce(" + choose([](const Clause& clause) {
                        return SqlText(std::to_string(clause.action));
                      }) +
                      ", 0)::BIGINT");
    outputs.insert(outputs.end(), {own("_tarn_task"), own("_pos")});
    return "SELECT " + Joined(outputs, ", ");
  }

  Listing Run(Tokens with, const SqlText& query, bool once) {
    const SqlText whole = with.empty() ? query : context_.Rewrite(with) + " FROM (" + query + ")";
    if (context_.only_explains) {
      Listing plan = TextListing({"explain_key", "explain_value"});
      context_.Query("EXPLAIN " + whole, [&](duckdb::DataChunk& rows) {
        plan.rows.push_back({rows.GetValue(0, 0).ToString(), rows.GetValue(1, 0).ToString()});
      });
      return plan;
    }
    editor_.Apply(whole, once);
    return CountListing({{"rows", editor_.Finish()}});
  }

 private:
  static TableRef Writable(const Context& context, const std::vector<std::string>& path,
                           Privilege needed) {
    TableRef ref = context.Resolve(path);
    context.caller().Require(needed, ref.name);
    if (!ref.listing.empty()) throw Invalid("the metadata table {} cannot be changed", ref.Entry());
    return ref;
  }

  // `old` is the SQL for the field's value now, and empty in a new row.
  static SqlText NewValue(const Field& field, const std::string& old, const Assignments& values) {
    if (const auto assigned = values.find(field.id); assigned != values.end())
      return assigned->second;
    bool is_touched = false;
    ForEachField(field.type.fields,
                 [&](const Field& inner) { is_touched |= values.contains(inner.id); });
    if (!is_touched) return old.empty() ? DefaultOf(field) : old;
    std::vector<SqlText> members;
    for (const Field& member : field.type.fields) {
      const std::string name = QuoteName(member.name);
      members.push_back(
          name + " := " +
          Cast(NewValue(member, old.empty() ? "" : fmt::format("({}).{}", old, name), values),
               member.type));
    }
    return "struct_pack(" + Joined(members, ", ") + ")";
  }

  Context& context_;
  std::vector<std::string> path_;
  TableRef ref_;
  RowEditor editor_;
  std::string alias_;
};

// `[keyword tables] [WHERE condition]`, as UPDATE and DELETE end.
Listing ChangeRows(Target& target, Parser& in, Tokens with, const Clause& clause,
                   const char* keyword) {
  const bool deletes = clause.action == RowEditor::kDelete;
  const SqlText others =
      in.Accept(keyword) ? ", " + target.Relation(in.Until({"WHERE", "RETURNING"})) : SqlText();
  const SqlText where = in.Accept("WHERE") ? target.Expression(in.Until({"RETURNING"})) : SqlText();
  if (in.Sees("RETURNING")) throw NotYet(in, "RETURNING");
  in.ExpectEnd();
  const SqlText scan = target.Scan(where, deletes && others.empty());
  return target.Run(with,
                    target.Select({clause}, !deletes) + " FROM " + scan + others +
                        (where.empty() ? "" : " WHERE " + where),
                    !deletes && !others.empty());
}

// The name by which a MERGE refers to its source.
std::string SourceAlias(const Parser& outer, Tokens source) {
  Parser in(outer.script(), source);
  std::string name = in.Peek().is_name() ? in.Path().back() : "source";
  if (in.Sees("(")) in.Group();
  ParseTimeTravel(in);
  const Token* alias = ParseAlias(in);
  return alias != nullptr ? alias->value() : name;
}

Clause ParseMergeAction(const Target& target, Parser& in, const std::string& source, bool has_row) {
  Clause clause;
  if (in.Accept("AND")) clause.condition = target.Expression(in.Until({"THEN"}));
  in.Expect("THEN");
  if (has_row && in.Accept("DELETE")) return clause;
  if (!in.Accept(has_row ? "UPDATE SET" : "INSERT"))
    throw in.Expected(has_row ? "UPDATE SET or DELETE" : "INSERT");
  clause.action = has_row ? RowEditor::kUpdate : RowEditor::kInsert;
  if (const Token& star = in.Peek(); in.Accept("*")) {
    for (const Field& field : target.schema().fields)
      clause.values[field.id] = SqlText::For(star, QuoteName(source) + "." + QuoteName(field.name));
  } else if (has_row) {
    clause.values = target.ParseAssignments(in);
  } else {
    std::vector<const Field*> fields;
    if (in.Sees("(")) {
      in.List([&] { fields.push_back(&target.ParseField(in)); });
    } else {
      for (const Field& field : target.schema().fields) fields.push_back(&field);
    }
    const Token& keyword = in.Peek();
    in.Expect("VALUES");
    std::vector<Tokens> values;
    in.List([&] { values.push_back(in.Until({","})); });
    if (values.size() != fields.size())
      throw in.At(keyword,
                  Invalid("INSERT has {} columns but {} values", fields.size(), values.size()));
    for (size_t i = 0; i < fields.size(); ++i)
      target.Assign(clause.values, *fields[i], in, values[i]);
  }
  return clause;
}

// `PARTITION (column [= value], ...)`: the columns with a value, and whether there are others.
std::pair<Assignments, bool> ParsePartitionClause(const Target& target, Parser& in) {
  Assignments fixed;
  bool has_open = false;
  in.List([&] {
    const Token& name = in.Peek();
    const Field& field = target.ParseField(in);
    if (!std::ranges::contains(target.table().spec().fields, field.id, &PartitionField::source)) {
      throw in.At(name, Invalid("the table is not partitioned by \"{}\"", field.name)
                            .Hint("to replace other rows, use DELETE and INSERT in a transaction"));
    }
    if (in.Accept("=")) return target.Assign(fixed, field, in, in.Until({","}));
    has_open = true;
  });
  return {std::move(fixed), has_open};
}

}  // namespace

Listing Insert(Context& context, Parser& in, Tokens with) {
  const bool overwrites = in.Accept("OVERWRITE");
  if (!in.Accept("INTO") && !overwrites) throw in.Expected("INTO or OVERWRITE");
  in.Accept("TABLE");
  Target target(context, in, "delete", overwrites ? Privilege::kModify : Privilege::kInsert);
  RowEditor& editor = target.editor();
  const auto [fixed, has_open] =
      in.Accept("PARTITION") ? ParsePartitionClause(target, in) : std::pair<Assignments, bool>();

  SqlText rows;
  std::vector<SqlText> matches;
  if (fixed.empty()) {
    rows = context.Rewrite(in.Until());
  } else {
    std::vector<SqlText> names;
    if (in.Sees("(") && !in.Peek(1).IsAnyOf({"SELECT", "WITH", "VALUES", "FROM", "("})) {
      in.List([&] { names.emplace_back(QuoteName(target.ParseField(in).name)); });
    } else {
      for (const Field& field : target.schema().fields) {
        if (!fixed.contains(field.id)) names.emplace_back(QuoteName(field.name));
      }
    }
    SqlText constants;
    for (const auto& [id, value] : fixed) {
      const Field& field = *target.schema().Find(id);
      const SqlText typed = Cast(value, field.type);
      const SqlText& name = names.emplace_back(QuoteName(field.name));
      matches.push_back(context.Evaluate(typed).IsNull() ? name + " IS NULL"
                                                         : name + " = " + typed);
      constants += ", " + typed;
    }
    rows = "(" + Joined(names, ", ") + ") SELECT *" + constants + " FROM (" +
           context.Rewrite(in.Until()) + ")";
  }
  in.ExpectEnd();

  const auto& order = editor.table().sort_order().fields;
  if (!order.empty() && std::ranges::all_of(order, [](const SortField& key) {
        return key.transform.kind == Transform::kIdentity;
      }))
    editor.MarkSorted();
  context.insert_sink = [&](duckdb::DataChunk& chunk) { editor.Insert(chunk); };
  context.Query(context.Rewrite(with) + " INSERT INTO " + target.ref().Sql() + " " + rows);
  context.insert_sink = nullptr;
  if (overwrites && (fixed.empty() || has_open)) {
    editor.ReplacePartitions();
  } else if (overwrites) {
    const SqlText where = Joined(matches, " AND ");
    const SqlText scan = target.Scan(where, true);
    editor.Apply(target.Select({{}}, false) + " FROM " + scan + " WHERE " + where, false);
  }
  editor.Finish();
  return CountListing({{"rows", editor.inserted()}});
}

Listing Update(Context& context, Parser& in, Tokens with) {
  Target target(context, in, "update");
  target.ParseAliasFrom(in);
  in.Expect("SET");
  return ChangeRows(target, in, with,
                    {.action = RowEditor::kUpdate, .values = target.ParseAssignments(in)}, "FROM");
}

Listing Delete(Context& context, Parser& in, Tokens with) {
  in.Expect("FROM");
  Target target(context, in, "delete");
  target.ParseAliasFrom(in);
  return ChangeRows(target, in, with, {}, "USING");
}

Listing Truncate(Context& context, Parser& in) {
  in.Accept("TABLE");
  Target target(context, in, "delete");
  in.ExpectEnd();
  return ChangeRows(target, in, {}, {}, "USING");
}

Listing Merge(Context& context, Parser& in, Tokens with) {
  in.Expect("INTO");
  Target target(context, in, "merge");
  target.ParseAliasFrom(in);
  in.Expect("USING");
  const Tokens source_tokens = in.Until({"ON"});
  const std::string alias = SourceAlias(in, source_tokens);
  in.Expect("ON");
  const SqlText on = target.Expression(in.Until({"WHEN"}));

  std::vector<Clause> matched;
  std::vector<Clause> only_in_source;
  std::vector<Clause> only_in_target;
  bool writes = false;
  do {
    const Token& when = in.Peek();
    auto* clauses = in.Accept("WHEN MATCHED")                 ? &matched
                    : in.Accept("WHEN NOT MATCHED BY SOURCE") ? &only_in_target
                    : in.AcceptAny({"WHEN NOT MATCHED BY TARGET", "WHEN NOT MATCHED"})
                        ? &only_in_source
                        : nullptr;
    if (clauses == nullptr) throw in.Expected("WHEN MATCHED or WHEN NOT MATCHED");
    if (!clauses->empty() && clauses->back().condition.text() == "true") {
      throw in.At(
          when,
          Invalid("this clause can never apply: the one of its kind before it has no condition"));
    }
    clauses->push_back(ParseMergeAction(target, in, alias, clauses != &only_in_source));
    writes |= clauses->back().action != RowEditor::kDelete;
  } while (!in.done());

  // A query for each kind of clause gives its expressions just the columns that they may see.
  const SqlText scan = target.Scan(only_in_target.empty() ? on : SqlText());
  const SqlText source = "_tarn_source AS " + QuoteName(alias);
  std::vector<SqlText> parts;
  const auto add = [&](const std::vector<Clause>& clauses, const SqlText& join, bool all_rows) {
    if (clauses.empty()) return;
    std::vector<SqlText> conditions;
    conditions.reserve(clauses.size());
    for (const Clause& clause : clauses) conditions.push_back(clause.condition);
    parts.push_back(target.Select(clauses, writes) + " FROM " + join + " ON " + on +
                    (all_rows ? "" : " WHERE " + Joined(conditions, " OR ")));
  };
  // As in Spark, two matches are an error whichever clauses they meet, unless all that is done is
  // delete.
  const bool only_deletes = matched.size() == 1 && matched[0].action == RowEditor::kDelete &&
                            matched[0].condition.text() == "true";
  add(matched, scan + " JOIN " + source, true);
  add(only_in_source, source + " ANTI JOIN " + scan, false);
  add(only_in_target, scan + " ANTI JOIN " + source, false);
  return target.Run(with,
                    "WITH _tarn_source AS MATERIALIZED (FROM " + target.Relation(source_tokens) +
                        ") " + Joined(parts, " UNION ALL "),
                    !only_deletes);
}

}  // namespace tarn::sql
