// Tarn's catalog as a DuckDB storage extension, so that no table is copied to be queried. A
// namespace of several levels is one schema with dots in its name.
#pragma once

#include <duckdb.hpp>

namespace tarn::sql {

// Attaches it as `tarn`, once for each database.
void AttachCatalog(duckdb::Connection& connection);

}  // namespace tarn::sql
