// JSON at the server's edge.
#pragma once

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

inline Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace tarn::server
