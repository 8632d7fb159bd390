// The JSON Schema of a document, for editors.
#pragma once

#include <nlohmann/json.hpp>

namespace tarn::gitops {

nlohmann::json DocumentSchema();

}  // namespace tarn::gitops
