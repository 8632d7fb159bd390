#include "tarn/sql/rewrite.h"

#include <utility>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_types.h"
#include "tarn/sql/grammar.h"

namespace tarn::sql {
namespace {

class Rewriter {
 public:
  Rewriter(const RewriteScope& scope, Tokens tokens, int depth = 0)
      : scope_(scope), tokens_(tokens), in_(scope.script, tokens), depth_(depth) {}

  SqlText Run(bool table_is_next) {
    // For each open bracket: whether a comma in it comes before a table.
    std::vector<bool> in_from = {table_is_next};
    // And whether it is that of a function with FROM among its arguments.
    std::vector<bool> takes_from = {false};
    while (!in_.done()) {
      const Token& token = in_.Peek();
      const bool is_member = Previous().Is(".");
      if (token.is_name() && !is_member && Special(std::exchange(table_is_next, false))) continue;
      const bool is_operator = token.Is("FROM") && (Previous().Is("DISTINCT") || takes_from.back());
      if (token.nesting() > 0)
        takes_from.push_back(Previous().IsAnyOf({"EXTRACT", "SUBSTRING", "TRIM", "OVERLAY"}));
      if (token.nesting() < 0 && takes_from.size() > 1) takes_from.pop_back();
      Emit(in_.Take());
      if (token.nesting() > 0) {
        in_from.push_back(table_is_next);
        continue;
      }
      if (token.nesting() < 0 && in_from.size() > 1) in_from.pop_back();
      if (is_member) continue;
      if (token.IsAnyOf({"SELECT", "WHERE", "GROUP", "ORDER", "HAVING", "WINDOW", "QUALIFY",
                         "LIMIT", "VALUES"}))
        in_from.back() = false;
      if (token.Is("FROM") && !is_operator) in_from.back() = true;
      table_is_next =
          !is_operator && (token.IsAnyOf({"FROM", "JOIN", "TABLE", "SUMMARIZE", "COPY"}) ||
                           (token.Is(",") && in_from.back()));
    }
    return std::move(out_);
  }

 private:
  Token Previous(size_t back = 1) const {
    return in_.position() >= back ? tokens_[in_.position() - back] : Token();
  }

  // Operators are several symbols in a row, so a space is written only where one was typed.
  void Emit(const Token& token, std::string text) {
    if (&token != tokens_.data() && (&token - 1)->source.end() != token.source.begin()) out_ += " ";
    out_ += SqlText::For(token, std::move(text));
  }

  void Emit(const Token& token) {
    Emit(token, token.source[0] == '`' ? QuoteName(token.value()) : std::string(token.source));
  }

  // Handles the name that comes next, unless it can be copied as it is.
  bool Special(bool is_table) {
    const Token& token = in_.Peek();
    const bool may_be_type = Previous().Is("AS") || (Previous().Is(":") && Previous(2).Is(":"));
    const bool is_timestamp = token.IsAnyOf({"TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMPTZ_NS"});
    if ((may_be_type && token.IsAnyOf({"ARRAY", "STRUCT", "MAP"}) && in_.Peek(1).Is("<")) ||
        (is_timestamp && (may_be_type || in_.Peek(1).kind == Token::kString))) {
      Emit(token, DuckType(ParseType(in_)).ToString());
      return true;
    }
    if (is_table && !token.IsAnyOf({"SELECT", "WITH", "VALUES", "FROM", "LATERAL", "TABLE"}))
      return Table();
    const auto& path = scope_.aliased_path;
    for (size_t i = 0; i < path.size(); ++i) {
      if (!in_.Peek(2 * i).is_name() || !EqualsIgnoreCase(in_.Peek(2 * i).value(), path[i]) ||
          !in_.Peek(2 * i + 1).Is("."))
        return false;
    }
    if (path.size() < 2) return false;
    for (size_t i = 0; i + 1 < 2 * path.size(); ++i) in_.Take();
    Emit(token, QuoteName(path.back()));
    return true;
  }

  SqlText Inner(Tokens tokens) const {
    if (depth_ == 20) throw Invalid("time travel is nested too deeply");
    return Rewriter(scope_, tokens, depth_ + 1).Run(false);
  }

  bool IsTemporary(const std::string& name) const {
    return scope_.is_temporary && scope_.is_temporary(name);
  }

  // Such a name is refused, so that the error does not tell whether it exists.
  bool IsHidden(const std::string& first_level, const TableName& name) const {
    return !IsReservedNamespace(first_level) && !EqualsIgnoreCase(first_level, "main") &&
           !scope_.transaction.catalog().caller().HasAny(name);
  }

  bool IsCommonTable(const std::string& name) const {
    for (Parser in(scope_.script, tokens_); !in.done();) {
      const Token& token = in.Take();
      if (!token.is_name() || !EqualsIgnoreCase(token.value(), name)) continue;
      Parser rest = in;
      if (rest.Sees("(")) rest.Group();
      if (rest.AcceptAny({"AS (", "AS MATERIALIZED", "AS NOT MATERIALIZED"})) return true;
    }
    return false;
  }

  bool Table() {
    const Token& first = in_.Peek();
    Parser ahead = in_;
    const std::vector<std::string> path = ahead.Path();
    if (ahead.Sees("(")) return false;
    const Tokens name = ahead.Since(in_.position());
    in_ = ahead;
    // What is not in Tarn's catalog may be DuckDB's: a temporary table, information_schema, a file.
    const TableRef ref = ResolvePath(scope_.transaction, path, scope_.default_space);
    const Names names = scope_.transaction.catalog().names();
    const bool is_ours = path.size() > 1
                             ? names.FindNamespace(ref.name.space) || IsHidden(path[0], ref.name)
                             : (names.Find(ref.name) || scope_.transaction.Find(ref.name)) &&
                                   !IsCommonTable(path[0]) && !IsTemporary(path[0]);
    if (is_ours && path.size() > 1 && !names.Find(ref.name)) {
      try {
        scope_.transaction.Load(ref.name);
      } catch (const Error& error) {
        throw in_.At(first, error);
      }
    }
    if (is_ours) {
      Emit(first, ref.Sql());
    } else {
      for (const Token& token : name) Emit(token);
    }

    const auto travel = ParseTimeTravel(in_);
    if (!travel) return true;
    // DuckDB wants the alias first.
    if (const Token* alias = ParseAlias(in_)) {
      out_ += " AS " + SqlText::For(*alias, QuoteName(alias->value()));
      if (in_.Sees("(")) out_ += Inner(in_.Group());
    }
    out_ += fmt::format(" AT ({} => ", travel->by_time ? "TIMESTAMP" : "VERSION") +
            Inner(travel->expression) + ") ";
    return true;
  }

  const RewriteScope& scope_;
  Tokens tokens_;
  Parser in_;
  int depth_;
  SqlText out_;
};

}  // namespace

SqlText Rewrite(const RewriteScope& scope, Tokens tokens, bool starts_with_table) {
  return tokens.empty() ? SqlText() : Rewriter(scope, tokens).Run(starts_with_table);
}

}  // namespace tarn::sql
