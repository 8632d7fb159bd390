// Tarn's catalog as a DuckDB storage extension, so that no table is copied to be queried. A
// namespace of several levels is one schema with dots in its name.
#pragma once

#include <duckdb.hpp>

#include "tarn/engine/engine.h"

namespace tarn::sql {

// A connection on which it is the default catalog, `tarn`. For a remote caller, this locks the
// engine down, which no other connection may then use.
std::unique_ptr<duckdb::Connection> Connect(Engine& engine, bool is_remote);

}  // namespace tarn::sql
