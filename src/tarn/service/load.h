// Appends files to a table, which is created if it is missing.
#pragma once

#include "tarn/ingest/input_files.h"
#include "tarn/service/warehouse.h"

namespace tarn {

struct LoadRequest {
  TableName table;
  std::vector<std::string> files;
  ReadOptions reading;
  bool commit_each = false;
  // For a new table.
  std::vector<Term> partitioning;
  Properties properties;
};

struct LoadReport {
  TableName table;
  bool created = false;
  int64_t rows = 0;
  int64_t commits = 0;
};

// Every file is written before the first commit, so a bad value anywhere commits nothing. Progress
// adds up to twice the size of the files.
LoadReport Load(Warehouse& warehouse, const LoadRequest& request, const Progress& progress,
                const std::stop_token& stop = {});

}  // namespace tarn
