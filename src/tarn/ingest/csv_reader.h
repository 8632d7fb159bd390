// Reads delimited text as RFC 4180 has it, and finds its delimiter and header.
#pragma once

#include <memory>

#include "tarn/ingest/load_options.h"
#include "tarn/ingest/record.h"
#include "tarn/ingest/text_input.h"

namespace tarn {

struct CsvDialect {
  char delimiter = ',';
  int64_t first_line = 1;  // Of the header, or of the data if there is none.
  bool has_title = false;  // Whether lines above it that are not blank were passed over.
  bool has_header = true;
  std::vector<std::string> names;  // An empty one is a column without a name.
};

// Looks at the first rows. Throws if the header is missing or repeats a name.
CsvDialect DetectDialect(const std::string& path, const std::string& encoding,
                         const ReadOptions& options);

// `column3`, for a column without a name.
std::string PositionalName(size_t index);

// Skips blank rows. Keeps the reference to `input`. `path` is for messages.
std::unique_ptr<RecordReader> OpenCsv(TextInput& input, std::string path, CsvDialect dialect,
                                      std::vector<std::string> nulls);

}  // namespace tarn
