#pragma once

// Turns the positions of deleted rows into files of a change.

#include <functional>
#include <stop_token>
#include <vector>

#include "tarn/engine/engine.h"
#include "tarn/engine/table_writer.h"
#include "tarn/table/table.h"

namespace tarn {

// Whether the table's owner wants files copied for this verb: delete, update or merge.
bool CopiesOnWrite(const Table& table, std::string_view verb);

// A file that loses all its rows is removed. With `copy_to`, which gives a writer of the carried
// columns, the others are rewritten, and without it they get delete files.
void DeleteRows(Engine& engine, const Table& table, std::vector<RowDeletion> deletions,
                const std::function<TableWriter&()>& copy_to, ObjectStore& files, Change& change,
                const std::stop_token& stop);

}  // namespace tarn
