// Loads the history of a table whose present a pipeline writes. Each piece is a range of the
// boundary column, newest first, and its commit records how far the backfill has come.
#pragma once

#include "tarn/migration/source.h"

namespace tarn::migration {

struct BackfillRequest {
  TableName table;
  Source source;
  std::string column;  // A date, timestamp or integer. It may be a field of a struct.
  // History is what lies before it, or is null. Empty for the least value that the table has.
  std::string until;
  // With these, history and present may overlap: a row whose key the table has is left out.
  std::vector<std::string> keys;
  int64_t piece_rows = 10'000'000;
  int64_t max_pieces = INT64_MAX;
  int64_t wait_ms = 600'000;
};

struct BackfillReport {
  std::string until;
  bool is_resumed = false;
  bool is_complete = false;
  int64_t pieces = 0;  // Of this run, like `rows`.
  int64_t rows = 0;
  int64_t total_rows = 0;
  std::vector<std::string> warnings;
};

// Asking the same again goes on where it stopped. Needs MODIFY.
BackfillReport Backfill(const Task& task, const BackfillRequest& request);

}  // namespace tarn::migration
