// A commit as the body of a request to a REST catalog.
#pragma once

#include "tarn/iceberg/requirements.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::iceberg {

// It leaves out the requirements that only Tarn knows. The updates have the ids that they
// lead to, as Draft::LastResolved gives them. `format_version` is the table's afterwards.
Json CommitJson(const TableCommit& commit, int format_version);

}  // namespace tarn::iceberg
