// Runs another program, without a shell.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace tarn {

// Returns its exit status, or 128 plus its signal. All that it prints goes to `log_file`. A stop
// ends it with its children, and throws kCancelled.
int RunProcess(std::vector<std::string> command, const std::string& log_file,
               const std::stop_token& stop);

}  // namespace tarn
