// View metadata as files.
#pragma once

#include "tarn/iceberg/view.h"
#include "tarn/storage/object_store.h"

namespace tarn::iceberg {

// The file may be gzipped.
ViewMetadata ReadView(ObjectStore& store, const std::string& file);

std::string ToJsonText(const ViewMetadata& view);

}  // namespace tarn::iceberg
