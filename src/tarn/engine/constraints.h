// Enforces a table's CHECK constraints.
#pragma once

#include <stop_token>

#include "tarn/engine/engine.h"
#include "tarn/storage/pending_files.h"
#include "tarn/table/table.h"

namespace tarn {

// Throws kInvalidInput, naming the constraint, if a row of the data files among `added` breaks one.
void CheckNewRows(Engine& engine, const TablePtr& table, std::span<const FilePtr> added,
                  PendingFiles& files, const std::stop_token& stop);

// The same for the rows that `table` has, and the constraints that `before` lacked.
void CheckNewConstraints(Engine& engine, const TablePtr& table, const Table* before,
                         const std::stop_token& stop);

}  // namespace tarn
