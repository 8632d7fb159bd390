// The DuckDB table function that reads a Scan in parallel.
#pragma once

#include <duckdb.hpp>

#include "tarn/engine/scan_source.h"

namespace tarn {

// Adds `tarn_scan(number)` and the setting `tarn_pruning`.
void RegisterTableScan(duckdb::DatabaseInstance& database, ScanRegistry& registry);

// The same function for a catalog entry, bound to `scan`.
duckdb::TableFunction BindTableScan(duckdb::TableCatalogEntry& entry, std::shared_ptr<Scan> scan,
                                    duckdb::unique_ptr<duckdb::FunctionData>& bound);

duckdb::virtual_column_map_t HiddenColumns(const Table& table);

bool IsPruningOn(duckdb::ClientContext& context);

}  // namespace tarn
