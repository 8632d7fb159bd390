#pragma once

// A pipeline and its status, as the API gives them.

#include "tarn/server/json.h"
#include "tarn/service/pipelines.h"

namespace tarn::server {

// The shape of PipelineJson's result.
const std::string& PipelineShape();
Json PipelineJson(const PipelineInfo& pipeline, int64_t now_ms);

}  // namespace tarn::server
