// Commits a staged table by creating the next file of its log.
#pragma once

#include <functional>

#include "tarn/delta/delta_table.h"

namespace tarn::delta {

// When another commit came first, the staged steps are checked against it and tried again. Returns
// the table as committed. Throws kCommitUnknown if it has looked and cannot tell; any other error
// is a definite refusal. The caller keeps the steps' files unless it is that. `before_try`
// may refuse each try by throwing.
std::shared_ptr<const DeltaTable> Commit(std::shared_ptr<const DeltaTable> staged,
                                         const std::function<void()>& before_try);

// What follows a commit and can wait for the next: a checkpoint, where one is due.
void CheckpointIfDue(const DeltaTable& committed);

}  // namespace tarn::delta
