// The summary of a snapshot.
#pragma once

#include <span>

#include "tarn/iceberg/metadata.h"

namespace tarn::iceberg {

// The operation and the usual counts. A total that `parent` lacks stays unknown.
Properties Summarize(const Change& change, std::span<const FilePtr> removed,
                     const Snapshot* parent);

}  // namespace tarn::iceberg
