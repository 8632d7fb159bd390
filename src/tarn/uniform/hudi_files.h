// The contents of a Hudi table's own files, for a copy-on-write table of version 8.
#pragma once

#include <map>

#include "tarn/table/table.h"

namespace tarn::uniform {

// Throws kUnsupported on a name or type that Avro lacks.
std::string HudiSchema(const Schema& schema);

// Of `hoodie.properties`.
std::string HudiProperties(const Table& table);

struct HudiFile {
  std::string partition;  // Its folder inside the table's.
  std::string name;
  std::string id;
  std::string instant;
  int64_t rows = 0;
  int64_t size = 0;
};

// Nothing unless the file is named `ID_TOKEN_INSTANT.parquet`.
std::optional<HudiFile> ParseHudiPath(std::string_view inside);

// Of a completed `replacecommit`.
std::string HudiCommit(std::span<const HudiFile> written, std::span<const HudiFile> replaced,
                       const std::map<std::string, std::string>& extra);

// An instant is a time in UTC, as 17 digits.
std::string InstantOf(int64_t ms);
std::optional<int64_t> TimeOfInstant(std::string_view instant);

}  // namespace tarn::uniform
