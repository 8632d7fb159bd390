// Keeps a remote caller's SQL away from the server's files, settings, extensions and network. What
// is not listed as allowed is refused, so a new DuckDB opens nothing by itself.
#pragma once

#include <string>

#include <duckdb.hpp>

namespace tarn::sql {

// For good. The instance may belong to no other caller.
void LockDown(duckdb::Connection& connection);

// Throws kDenied unless every statement in `sql` is of a kind that a remote caller may run.
void RequireAllowed(const std::string& sql);

}  // namespace tarn::sql
