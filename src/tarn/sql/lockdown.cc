#include "tarn/sql/lockdown.h"

#include <algorithm>

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/drop_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/parser/statement/set_statement.hpp>

#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"

namespace tarn::sql {
namespace {

constexpr std::string_view kTableFunctions[] = {"duckdb_columns",
                                                "duckdb_constraints",
                                                "duckdb_databases",
                                                "duckdb_functions",
                                                "duckdb_indexes",
                                                "duckdb_keywords",
                                                "duckdb_schemas",
                                                "duckdb_sequences",
                                                "duckdb_tables",
                                                "duckdb_types",
                                                "duckdb_variables",
                                                "duckdb_views",
                                                "generate_series",
                                                "json_each",
                                                "json_tree",
                                                "pg_timezone_names",
                                                "pragma_show",
                                                "pragma_table_info",
                                                "range",
                                                "repeat",
                                                "repeat_row",
                                                "table_changes",
                                                "tarn_scan",
                                                "unnest"};

// Listing columns binds DuckDB's own views on these, and binding them reads nothing.
constexpr std::string_view kBindOnly[] = {"duckdb_dependencies", "duckdb_log_contexts",
                                          "duckdb_logs", "duckdb_prepared_statements",
                                          "duckdb_settings"};

constexpr std::string_view kSettings[] = {"timezone", "tarn_pruning"};

Error Refused(std::string_view what) {
  return Error(ErrorKind::kDenied, "{} is not allowed through a server", what)
      .Hint("files, settings and extensions are open only to `tarn sql --warehouse`");
}

void Disarm(duckdb::TableFunction& function) {
  function.init_global = [](auto&, auto&) -> duckdb::unique_ptr<duckdb::GlobalTableFunctionState> {
    throw ToDuck(Refused("this table function"));
  };
  if (std::ranges::contains(kBindOnly, function.name)) return;
  function.bind_replace = nullptr;
  function.bind_operator = nullptr;
  function.bind = [](auto&, duckdb::TableFunctionBindInput& input, auto&,
                     auto&) -> duckdb::unique_ptr<duckdb::FunctionData> {
    throw ToDuck(Refused("the table function " + input.table_function.name));
  };
}

bool IsTemporaryKind(duckdb::CatalogType kind) {
  using enum duckdb::CatalogType;
  return std::ranges::contains(std::array{TABLE_ENTRY, VIEW_ENTRY, MACRO_ENTRY, TABLE_MACRO_ENTRY,
                                          SEQUENCE_ENTRY, TYPE_ENTRY},
                               kind);
}

bool IsAllowed(const duckdb::SQLStatement& statement) {
  using enum duckdb::StatementType;
  switch (statement.type) {
    case SELECT_STATEMENT:
    case INSERT_STATEMENT:
    case UPDATE_STATEMENT:
    case DELETE_STATEMENT:
    case MERGE_INTO_STATEMENT:
    case ALTER_STATEMENT:
    case CALL_STATEMENT: return true;
    case CREATE_STATEMENT:
      return IsTemporaryKind(statement.Cast<duckdb::CreateStatement>().info->type);
    case DROP_STATEMENT: return IsTemporaryKind(statement.Cast<duckdb::DropStatement>().info->type);
    case EXPLAIN_STATEMENT: return IsAllowed(*statement.Cast<duckdb::ExplainStatement>().stmt);
    // A PIVOT first creates a type.
    case MULTI_STATEMENT:
      return std::ranges::all_of(statement.Cast<duckdb::MultiStatement>().statements,
                                 [](const auto& each) { return IsAllowed(*each); });
    case SET_STATEMENT: {
      const auto& set = statement.Cast<duckdb::SetStatement>();
      return set.scope == duckdb::SetScope::VARIABLE ||
             std::ranges::contains(kSettings, Lower(set.name));
    }
    default: return false;
  }
}

}  // namespace

void LockDown(duckdb::Connection& connection) {
  duckdb::DatabaseInstance& database = *connection.context->db;
  duckdb::Catalog::GetSystemCatalog(database)
      .GetSchema(duckdb::CatalogTransaction::GetSystemTransaction(database), DEFAULT_SCHEMA)
      .Scan(duckdb::CatalogType::TABLE_FUNCTION_ENTRY, [](duckdb::CatalogEntry& entry) {
        if (entry.type != duckdb::CatalogType::TABLE_FUNCTION_ENTRY ||
            std::ranges::contains(kTableFunctions, entry.name))
          return;
        std::ranges::for_each(entry.Cast<duckdb::TableFunctionCatalogEntry>().functions.functions,
                              Disarm);
      });
  // It comes from the environment, may hold a password, and current_setting would show it.
  Checked(connection.Query("SET http_proxy = ''"));
  // A second line of defence, should a file function slip through.
  Checked(connection.Query("SET allowed_directories = ['tarn://']"));
  Checked(connection.Query("SET enable_external_access = false"));
}

void RequireAllowed(const std::string& sql) {
  // The parser alone, since a connection runs pragmas while it splits a script.
  duckdb::Parser parser;
  try {
    parser.ParseQuery(sql);
  } catch (const duckdb::ParserException&) {
    return;  // Running it gives the same error, with its place.
  }
  for (const auto& statement : parser.statements) {
    if (!IsAllowed(*statement)) throw Refused("this statement");
  }
}

}  // namespace tarn::sql
