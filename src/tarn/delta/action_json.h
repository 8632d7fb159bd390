// Actions as lines of JSON.
#pragma once

#include <functional>

#include <nlohmann/json.hpp>

#include "tarn/delta/actions.h"

namespace tarn::delta {

// Keeps the order of members, since Spark's schemas and some readers of commits depend on it.
using Json = nlohmann::ordered_json;

// Throws kCorrupt on bad syntax, and on nesting so deep that it would exhaust the stack.
Json ParseJson(std::string_view text);

Actions ParseActions(std::string text);

// Gives each action's kind and object, `commitInfo` first.
void ForEachAction(const Actions& actions, const std::function<void(const char*, Json)>& visit);

std::string ToJsonLines(const Actions& actions);

}  // namespace tarn::delta
