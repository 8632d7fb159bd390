#pragma once

// JSON objects into columns, whose types decide how each value is read.

#include <map>

#include "tarn/payload/writer_schema.h"

namespace tarn::payload {

// What a schema says about a value's spelling that its column does not.
struct JsonHints {
  std::optional<TimeUnit> unit;
  bool is_base64 = false;
  std::map<std::string, JsonHints, std::less<>> members;
  std::vector<JsonHints> items;  // One, for a list or a map.
};

SchemaPtr MakeJsonSchema(Type type, JsonHints hints = {});

}  // namespace tarn::payload
