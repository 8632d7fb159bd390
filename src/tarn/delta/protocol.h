// Table features: which a table has, which Tarn can honour, and how one is added.
#pragma once

#include "tarn/delta/actions.h"
#include "tarn/table/name.h"

namespace tarn::delta {

// Listed, or implied by an earlier protocol version.
bool HasFeature(const Protocol& protocol, std::string_view feature);

// Keeps to the versions without lists where those suffice. Throws on a feature that Tarn lacks.
void AddFeature(Protocol& protocol, const std::string& feature);
void RaiseVersions(Protocol& protocol, int64_t reader, int64_t writer);

// Each throws kUnsupported, naming the version or the features.
void RequireReadable(const Protocol& protocol, const TableName& table);
void RequireWritable(const Protocol& protocol, const TableName& table);

}  // namespace tarn::delta
