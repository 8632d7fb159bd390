// Whether a change that was made from one state of a table still holds in a later one.
#pragma once

#include "tarn/iceberg/manifest_reader.h"
#include "tarn/table/name.h"

namespace tarn::iceberg {

// Throws kConflict, naming the snapshot that is in the way.
void CheckNoConflict(const Change& change, const TableName& name, const TableMetadata& read,
                     const TableMetadata& current, ManifestReader& reader);

}  // namespace tarn::iceberg
