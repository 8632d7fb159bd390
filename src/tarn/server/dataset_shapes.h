// The members that datasets and templates share, for the shapes of their bodies.
#pragma once

#include <string>

namespace tarn::server {

// `own` are more members, as they would stand between braces.
inline std::string DatasetShape(const std::string& own) {
  return "{" + own + R"(, "Format": "string?", "Owner": "string?", "Sensitivity": "string?",
    "Columns": [{"Name": "string", "Type": "string", "Required": "boolean?", "Comment": "string?"}],
    "Partitions": [{"ColumnName": "string", "Transformation": "string?", "TransformationInput": "integer?"}],
    "ClusterBy": ["string"], "Properties": "object?",
    "Optimizers": [{"Type": "string", "Enabled": "boolean?", "Configuration": "object?"}]})";
}

}  // namespace tarn::server
