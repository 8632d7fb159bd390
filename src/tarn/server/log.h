// The server's log: one JSON object a line, on standard error. Thread-safe.
#pragma once

#include <string_view>

#include "tarn/server/json.h"

namespace tarn::server {

enum class Level { kInfo, kWarning, kError };

// Leaves out what is less serious from now on.
void SetLeastLevel(Level level);

// No secret, token, query string or SQL text may be among the `fields`.
void Log(Level level, std::string_view event, const Json& fields = Json::object());

}  // namespace tarn::server
