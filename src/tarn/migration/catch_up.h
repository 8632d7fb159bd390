// Waits for the pipelines of a table.
#pragma once

#include "tarn/migration/source.h"

namespace tarn::migration {

// Returns once the table has every record that its topics had at the call. Throws if that takes
// longer than `wait_ms`, or if a pipeline does more than append.
void AwaitPipelines(const Task& task, const TableName& table, int64_t wait_ms);

}  // namespace tarn::migration
