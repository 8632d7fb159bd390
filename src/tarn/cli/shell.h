// The interactive SQL shell.
#pragma once

#include "tarn/cli/interrupts.h"
#include "tarn/cli/output.h"
#include "tarn/sql/executor.h"

namespace tarn::cli {

// Returns when the user leaves.
void RunShell(sql::Executor& session, OutputFormat format, Interrupts& interrupts);

}  // namespace tarn::cli
