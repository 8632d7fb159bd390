// UniForm: Iceberg and Hudi metadata over the files of a Delta table.
#pragma once

#include "tarn/delta/delta_table.h"

namespace tarn::uniform {

std::shared_ptr<const delta::Views> MakeViews();

// Brings each view that the table has up to its version, unless that view has stopped. Several
// processes may do so at once, and one that is cut off is made up for by the next.
void UpdateViews(const delta::DeltaTable& table);

// After an erasure: deletes what the views have kept of earlier versions.
void SweepViews(const delta::DeltaTable& table);

}  // namespace tarn::uniform
