// Finds what metadata can test in a SQL condition.
#pragma once

#include <span>
#include <string>

#include "tarn/table/predicate.h"

namespace duckdb {
class ClientContext;
class Expression;
}  // namespace duckdb

namespace tarn {

class Engine;

// `columns` has the field, or null, for each column of the relation `table_index`. Parts that
// cannot be expressed become opaque.
Predicate ToPredicate(duckdb::ClientContext& context, const duckdb::Expression& condition,
                      uint64_t table_index, std::span<const Field* const> columns);

// The same for text over a table that goes by `alias`. A part that does not bind by itself, such
// as one that mentions another table, is opaque.
Predicate BindImpliedFilter(duckdb::ClientContext& context, const Schema& schema,
                            const std::string& alias, const std::string& condition);

// For choosing files: throws if any part of the condition is opaque or wrong.
Predicate BindFileFilter(Engine& engine, const Schema& schema, const std::string& alias,
                         const std::string& condition);

}  // namespace tarn
