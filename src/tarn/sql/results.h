// Passes results to a sink.
#pragma once

#include <duckdb.hpp>

#include "tarn/sql/result_sink.h"
#include "tarn/table/table.h"

namespace tarn::sql {

void SendColumns(const duckdb::QueryResult& result, ResultSink& sink);
void SendRows(duckdb::ClientContext& context, duckdb::DataChunk& rows, ResultSink& sink);

// From Begin to End.
void SendListing(const Listing& listing, ResultSink& sink);

// An empty listing with columns of text.
Listing TextListing(std::initializer_list<const char*> columns);
// One row of numbers.
Listing CountListing(const std::vector<std::pair<std::string, int64_t>>& counts);

}  // namespace tarn::sql
