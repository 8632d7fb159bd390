#include "tarn/sql/session.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/sql/duck_catalog.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/results.h"
#include "tarn/sql/statements.h"

namespace tarn::sql {
namespace {

bool AcceptNamespaceKeyword(Parser& in) {
  return in.AcceptAny({"DATABASE", "SCHEMA", "NAMESPACE"});
}

// Whether the table that the statement changes is temporary, and so DuckDB's.
bool ChangesTemporary(const Context& context, Parser in) {
  while (in.AcceptAny({"INTO", "FROM", "TABLE", "IF EXISTS"})) {
  }
  return context.SeesTemporary(in);
}

// Runs a statement that is Tarn's own. Nothing if it is DuckDB's.
std::optional<Listing> Dispatch(Context& context, Parser in, bool in_transaction) {
  const Token& verb = in.Peek();
  // These take effect at once, so a rollback could not undo them.
  const auto at_once = [&]() -> Context& {
    if (!in_transaction) return context;
    throw in.At(
        verb,
        Invalid("this statement cannot run inside a transaction").Hint("COMMIT or ROLLBACK first"));
  };
  context.only_explains = in.Sees("EXPLAIN") && in.Peek(1).IsAnyOf({"UPDATE", "DELETE", "MERGE"}) &&
                          in.Accept("EXPLAIN");
  const Tokens with =
      in.Sees("WITH")
          ? in.Until({"INSERT", "UPDATE", "DELETE FROM", "MERGE INTO", "SELECT", "FROM"})
          : Tokens();
  const bool changes_table =
      in.Peek().IsAnyOf({"INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "ALTER", "DROP"});
  if (Parser rest = in; changes_table) {
    rest.Take();
    rest.Accept("VIEW");
    if (ChangesTemporary(context, rest)) return std::nullopt;
  }
  if (in.Accept("INSERT")) return Insert(context, in, with);
  if (in.Accept("UPDATE")) return Update(context, in, with);
  if (in.Accept("DELETE")) return Delete(context, in, with);
  if (in.Accept("MERGE")) return Merge(context, in, with);
  if (in.Accept("TRUNCATE")) return Truncate(context, in);
  if (in.Accept("RESTORE")) return Restore(context, in);
  if (in.Accept("CALL")) return Call(context, in);
  if (in.Accept("OPTIMIZE")) return OptimizeTable(at_once(), in);
  if (in.AcceptAny({"DESCRIBE", "DESC"})) return Describe(context, in);
  if (in.Accept("SHOW")) return Show(context, in);
  if (in.AcceptAny({"GRANT", "REVOKE"})) return SetGrants(at_once(), in, verb.Is("GRANT"));
  if (in.Accept("VACUUM")) return VacuumTable(at_once(), in);
  if (const bool is_view = in.Accept("ALTER VIEW"); is_view || in.Accept("ALTER TABLE")) {
    Parser rest = in;
    rest.Accept("IF EXISTS");
    rest.Path();
    return is_view || rest.Sees("RENAME TO") ? RenameRelation(at_once(), in)
                                             : AlterTable(context, in);
  }
  if (in.Accept("DROP")) {
    if (AcceptNamespaceKeyword(in)) return DropNamespace(at_once(), in);
    if (const bool is_view = in.Accept("VIEW"); is_view || in.Accept("TABLE"))
      return DropRelation(at_once(), in, is_view);
    return std::nullopt;
  }
  if (in.Accept("REPLACE TABLE")) return CreateTable(context, in, true);
  if (!in.Accept("CREATE")) return std::nullopt;
  const bool replace = in.Accept("OR REPLACE");
  if (in.AcceptAny({"TABLE", "EXTERNAL TABLE"})) return CreateTable(context, in, replace);
  if (in.Accept("VIEW")) return CreateView(at_once(), in, replace);
  if (!replace && AcceptNamespaceKeyword(in)) return CreateNamespace(at_once(), in);
  return std::nullopt;
}

void RunInDuckDb(const Context& context, Parser in, ResultSink& sink) {
  SqlText sql;
  if (in.AcceptAny({"CREATE OR REPLACE", "CREATE"})) {
    // The warehouse has no place for macros.
    sql = context.Rewrite(in.Since(0)) +
          (in.Peek().IsAnyOf({"MACRO", "FUNCTION"}) ? " TEMPORARY " : " ");
  }
  const size_t start = in.position();
  while (!in.done()) in.Take();
  sql += context.Rewrite(in.Since(start));
  bool has_rows = false;
  const auto begin = [&](duckdb::QueryResult& result) {
    has_rows = result.properties.return_type != duckdb::StatementReturnType::NOTHING;
    if (result.properties.return_type == duckdb::StatementReturnType::CHANGED_ROWS)
      result.names = {"rows"};
    has_rows ? SendColumns(result, sink) : sink.Begin({});
  };
  context.Query(
      sql,
      [&](duckdb::DataChunk& rows) {
        if (has_rows) SendRows(context.client(), rows, sink);
      },
      begin);
  sink.End();
}

void RequireText(const Script& script, Tokens tokens) {
  const auto refuse = [&](size_t offset, std::string_view fault) {
    return Invalid("line {} {}",
                   script.first_line + std::ranges::count(script.text.substr(0, offset), '\n'),
                   fault)
        .Hint("save the script as UTF-8 text, or run it with -f");
  };
  // DuckDB would take it for the end of the text.
  if (const size_t zero = script.text.find('\0'); zero != std::string_view::npos)
    throw refuse(zero, "has a NUL character");
  for (const Token& token : tokens) {
    if (!duckdb::Value::StringIsValid(token.place(), token.source.size()))
      throw refuse(token.place() - script.text.data(), "is not UTF-8");
  }
}

}  // namespace

Session::Session(Engine& engine, CatalogSource catalog)
    : engine_(engine),
      catalog_(std::move(catalog)),
      connection_(Connect(engine, catalog_(false).caller().is_remote)) {}

Session::~Session() = default;

void Session::Execute(const Script& script, ResultSink& sink, const std::stop_token& stop) {
  const std::vector<Token> tokens = Tokenize(script.text);
  RequireText(script, tokens);
  for (auto start = tokens.begin(); start != tokens.end();) {
    const auto end =
        std::find_if(start, tokens.end(), [](const Token& token) { return token.Is(";"); });
    if (end != start && end[-1].kind == Token::kUnclosed) {
      throw script.At(end[-1].place(),
                      Invalid("syntax error: this quote or comment is never closed"));
    }
    if (end != start) Run(Parser(script, Tokens(start, end)), sink, stop);
    start = end == tokens.end() ? end : end + 1;
  }
}

bool Session::Control(Parser in, const std::stop_token& stop) {
  if (in.Accept("USE")) {
    if (in.Peek(1).is_name()) AcceptNamespaceKeyword(in);
    const std::string space = NamespaceOf(in.Path());
    in.ExpectEnd();
    default_space_ = space.empty() ? "" : catalog_(false).names().RequireNamespace(space);
    return true;
  }
  const Token& verb = in.Peek();
  const bool begins = in.AcceptAny({"BEGIN", "START"});
  const bool commits = !begins && in.AcceptAny({"COMMIT", "END"});
  if (!begins && !commits && !in.AcceptAny({"ROLLBACK", "ABORT"})) return false;
  in.AcceptAny({"TRANSACTION", "WORK"});
  in.ExpectEnd();
  if (begins == in_transaction())
    throw in.At(verb,
                Invalid("{}", begins ? "a transaction is already open" : "no transaction is open"));
  std::optional<Transaction> ended = std::exchange(transaction_, std::nullopt);
  if (begins) transaction_.emplace(catalog_(false), /*is_open=*/true);
  if (commits) ended->Commit(stop);
  return true;
}

void Session::Run(const Parser& in, ResultSink& sink, const std::stop_token& stop) {
  ThrowIfStopped(stop);
  if (Control(in, stop)) return SendListing({}, sink);
  Parser ahead = in;
  const bool creates_namespace = ahead.Accept("CREATE") && AcceptNamespaceKeyword(ahead);
  // A statement by itself can be run again from the start, since nothing has seen its result.
  constexpr int kAttempts = 30;
  for (int attempt = 1;; ++attempt) {
    Transaction transaction =
        transaction_.value_or(Transaction(catalog_(creates_namespace && !transaction_)));
    std::optional<Listing> result;
    try {
      Context context(engine_, *connection_, {transaction, in.script(), default_space_}, stop);
      result = Dispatch(context, in, in_transaction());
      if (!result) RunInDuckDb(context, in, sink);
      if (transaction_) {
        transaction_ = transaction;
      } else {
        transaction.Commit(stop);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict || transaction_ || attempt == kAttempts) throw;
      transaction.catalog().clock().Sleep(
          std::chrono::milliseconds(RandomPositive() % (int64_t{10} * attempt)));
      continue;
    }
    if (result) SendListing(*result, sink);
    return;
  }
}

std::vector<std::string> Session::Completions(std::string_view text, std::string_view prefix) {
  Transaction transaction = transaction_.value_or(Transaction(catalog_(false)));
  const std::string mentioned = Lower(text);
  // After `alias.` only a column can follow.
  const std::string qualifier(prefix.substr(0, prefix.rfind('.') + 1));
  std::set<std::string> names;
  const Names all = transaction.catalog().names();
  std::vector<std::string> spaces = all.Namespaces();
  // Only the attached catalog whose name has been typed is asked.
  if (const auto attached = transaction.catalog().attachments().Of(qualifier)) {
    for (const std::string& space : all.NamespacesBelow(attached->name(), /*at_any_depth=*/true)) {
      names.insert(space + ".");
      if (EqualsIgnoreCase(qualifier, space + ".")) spaces.push_back(space);
    }
    names.erase(qualifier);
  }
  for (const std::string& space : spaces) {
    if (!EqualsIgnoreCase(qualifier, space + ".")) names.insert(space + ".");
    for (const Pointer& pointer : transaction.List(space)) {
      const std::string name = space == default_space_ && qualifier.empty()
                                   ? pointer.name.name
                                   : pointer.name.ToString();
      if (name.contains('.') && qualifier.empty() && !mentioned.contains(Lower(name))) continue;
      names.insert(name);
      const TablePtr table =
          mentioned.contains(Lower(name)) ? transaction.Find(pointer.name) : nullptr;
      if (!table || EqualsIgnoreCase(qualifier, space + ".")) continue;
      for (const Field& field : table->schema().fields) names.insert(qualifier + field.name);
    }
  }
  std::erase_if(names,
                [&](const std::string& name) { return !Lower(name).starts_with(Lower(prefix)); });
  return {names.begin(), names.end()};
}

}  // namespace tarn::sql
