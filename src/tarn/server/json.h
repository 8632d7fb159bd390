// JSON at the server's edge.
#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "tarn/base/calendar.h"

namespace tarn::server {

using Json = nlohmann::json;

// Never throws, though a name from a URL may not be UTF-8.
inline std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline std::string TimeText(int64_t ms) { return FormatTimestamp(ms, 1000) + "Z"; }

// As text, since JavaScript rounds 64-bit numbers.
inline Json IdText(std::optional<int64_t> id) { return id ? Json(std::to_string(*id)) : Json(); }

inline Json TimeOrNull(std::optional<int64_t> ms) { return ms ? Json(TimeText(*ms)) : Json(); }

inline Json NumberOrNull(std::optional<int64_t> number) { return number ? Json(*number) : Json(); }

inline Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace tarn::server
