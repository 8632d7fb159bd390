#pragma once

// What `tarn pipeline` does.

#include <string>

#include "tarn/cli/api_client.h"
#include "tarn/cli/commands.h"

namespace tarn::cli {

struct PipelineArguments {
  std::string verb;
  std::string name;
  std::string file;
  bool replaces = false;
  bool is_cluster = false;
  Json body = Json::object();  // The options that go to the API as they are.
};

int RunPipeline(const Environment& env, const PipelineArguments& arguments);

}  // namespace tarn::cli
