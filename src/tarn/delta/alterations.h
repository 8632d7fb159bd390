// Turns definitions and alterations into actions.
#pragma once

#include "tarn/delta/snapshot.h"
#include "tarn/table/change.h"

namespace tarn::delta {

// The first actions of a new table.
Actions Define(const TableDefinition& definition, const TableName& name, const std::string& uuid,
               int64_t now_ms);

// For the alterations that change no file. Replace leaves removing them to the caller. Throws, with
// the reason, if the table cannot be altered so.
Actions Alter(const Snapshot& snapshot, const Alteration& alteration, const TableName& name);

}  // namespace tarn::delta
