// The parts of metadata that occur in REST requests too.
#pragma once

#include "tarn/iceberg/schema_json.h"
#include "tarn/iceberg/view.h"

namespace tarn::iceberg {

Extras ExtrasOf(const Json& json, std::initializer_list<std::string_view> known);
Json WithExtras(Json json, const Extras& extras);

Properties ParseProperties(const Json& json);
Snapshot ParseSnapshot(const Json& json);
Json SnapshotJson(const Snapshot& snapshot, int format_version);
Json RefJson(const SnapshotRef& ref);
SnapshotRef ParseRef(const Json& json);
ViewVersion ParseViewVersion(const Json& json);

}  // namespace tarn::iceberg
