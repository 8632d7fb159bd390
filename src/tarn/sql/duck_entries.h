// Tables, metadata tables and views as entries of DuckDB's catalog.
#pragma once

#include <duckdb.hpp>

#include "tarn/sql/context.h"

namespace tarn::sql {

// Null if there is no such table or view. `when` is the time travel of the query, if any.
duckdb::unique_ptr<duckdb::CatalogEntry> MakeEntry(Context& context,
                                                   duckdb::SchemaCatalogEntry& schema,
                                                   const TableRef& ref,
                                                   const std::optional<AsOf>& when);

// The operator that hands the rows of an INSERT to the statement's sink, in the table's sort order.
duckdb::PhysicalOperator& PlanInsertInto(duckdb::PhysicalPlanGenerator& planner,
                                         duckdb::LogicalInsert& insert,
                                         duckdb::PhysicalOperator& rows);

}  // namespace tarn::sql
