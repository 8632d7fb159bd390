#pragma once

// simdjson, with its failures as errors.

#include <string>

#include <simdjson.h>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::payload {

using JsonValue = simdjson::ondemand::value;
using JsonKind = simdjson::ondemand::json_type;

// Keeps its memory from one document to the next.
class JsonParser {
 public:
  // Throws kInvalidInput unless `text` is one object, as far as `visit` looks into it.
  template <typename Visit>
  void Parse(std::string_view text, const Visit& visit) {
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      simdjson::ondemand::document document =
          parser_.iterate(padded_.data(), text.size(), padded_.size());
      if (document.type() != JsonKind::object) throw Invalid("the record is not a JSON object");
      visit(document.get_value().value());
      if (!document.at_end())
        throw Invalid("the record is not valid JSON: something follows its object");
    } catch (const simdjson::simdjson_error& error) {
      throw Invalid("the record is not valid JSON: {}", error.what());
    }
  }

  // The same bytes in `text`, which was parsed last.
  std::string_view Original(std::string_view text, std::string_view part) const {
    return text.substr(&part[0] - padded_.data(), part.size());
  }

 private:
  simdjson::ondemand::parser parser_;
  std::string padded_;
};

// Consumes the value.
inline std::string_view RawJson(JsonValue value) { return Trim(value.raw_json().value()); }

}  // namespace tarn::payload
