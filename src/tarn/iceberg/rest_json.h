// The requests of the REST specification that change tables and views. Besides tarn::Error, these
// throw the JSON library's exceptions for a member that is missing or of the wrong type.
#pragma once

#include "tarn/iceberg/requirements.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/iceberg/view.h"

namespace tarn::iceberg {

TableCommit ParseCommit(const TableName& name, const Json& request);

// The commit that creates the table, with fresh ids for its fields.
TableCommit ParseCreateTable(const TableName& name, const Json& request, const std::string& uuid,
                             const std::string& default_location);

std::vector<ViewUpdate> ParseViewUpdates(const Json& request);
// The UUID that the request asserts; empty for none.
std::string ParseViewRequirements(const Json& request);
std::vector<ViewUpdate> ParseCreateView(const Json& request);

// Refuses what is not an object of strings.
Properties ParseStrings(const Json& request, std::string_view key);

}  // namespace tarn::iceberg
