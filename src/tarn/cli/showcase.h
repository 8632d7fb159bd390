// Tables for the demo's console, each with something to show or to mend.
#pragma once

#include <string>
#include <vector>

namespace tarn::cli {

// Scripts that make them, in order, below the namespace `demo`.
std::vector<std::string> ShowcaseScripts();

}  // namespace tarn::cli
