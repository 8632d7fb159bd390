#pragma once

// Which columns tell the rows of an upserted table apart.

#include <span>
#include <vector>

#include "tarn/kafka/record.h"
#include "tarn/pipeline/site.h"

namespace tarn::pipeline {

// Whether a record's key has a schema or is a JSON object, and is not plain text.
inline bool IsStructuredKey(std::string_view key) {
  return key.starts_with('\0') || key.starts_with('{');
}

// The pipeline's `keys`; else an envelope's `key_bytes`; else the table's identifier fields; else
// the fields of the records' keys, which the table remembers. Empty if it appends, or no value has
// brought columns yet.
std::vector<Field> FindKeys(const Site& site, const Table& table,
                            std::span<const kafka::Record> records, payload::Decoder& decoder);

}  // namespace tarn::pipeline
