// The arguments of serve, principal, role and audit.
#pragma once

#include <functional>

#include <CLI/CLI.hpp>

#include "tarn/cli/commands.h"

namespace tarn::cli {

// Runs the command that was chosen, once all arguments are known.
using Action = std::function<int(const Environment&)>;

// Adds the commands to `app`. The one that is typed sets `chosen`.
void AddServerCommands(CLI::App& app, Action& chosen);

}  // namespace tarn::cli
