// Copies rows into a new table, of any layout and format, in one commit.
#pragma once

#include "tarn/migration/source.h"

namespace tarn::migration {

struct RewriteRequest {
  TableName table;
  Source source;
  // If neither is given, it is partitioned like its source.
  std::optional<std::vector<Term>> partitioning;
  std::vector<FieldPath> clustering;
  Properties properties;
  bool dry_run = false;  // Gives the table, and reads no row.
};

struct RewriteReport {
  TablePtr table;
  int64_t files = 0;
  int64_t rows = 0;
};

RewriteReport RewriteTable(const Task& task, const RewriteRequest& request);

}  // namespace tarn::migration
