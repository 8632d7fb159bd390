#include "tarn/delta/draft.h"

#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/delta/files.h"

namespace tarn::delta {
namespace {

// Takes the actions of the same files out of `earlier`, and returns those that met none.
std::vector<FileActionPtr> Cancel(std::vector<FileActionPtr> later,
                                  std::vector<FileActionPtr>& earlier) {
  if (later.empty() || earlier.empty()) return later;
  std::unordered_set<std::string> unmet;
  for (const FileActionPtr& file : later) unmet.insert(file->Key());
  std::erase_if(earlier, [&](const FileActionPtr& file) { return unmet.erase(file->Key()) > 0; });
  std::erase_if(later, [&](const FileActionPtr& file) { return !unmet.contains(file->Key()); });
  return later;
}

}  // namespace

void Draft::AddFiles(const Actions& step) {
  const std::vector<FileActionPtr> removes = Cancel(step.removes, actions_.adds);
  const std::vector<FileActionPtr> adds = Cancel(step.adds, actions_.removes);
  // A Hudi reader would find a file that never was part of the table, unless it is told.
  if (HasView(state_->definition->configuration(), "hudi")) {
    for (const FileActionPtr& file : step.removes) {
      if (!std::ranges::contains(removes, file))
        actions_.removes.push_back(RemovalOf(*file, false, file->time_ms));
    }
  }
  std::ranges::copy(removes, std::back_inserter(actions_.removes));
  std::ranges::copy(adds, std::back_inserter(actions_.adds));
  std::ranges::copy(step.changes, std::back_inserter(actions_.changes));
}

void Draft::Add(const Actions& step, const TableName& name) {
  if (state_->definition && state_->definition->IsActive(setting::kAppendOnly) &&
      std::ranges::any_of(step.removes, &FileAction::changes_data))
    throw Error(ErrorKind::kDenied, "cannot change or delete rows of {}: it is append-only",
                name.ToString())
        .Hint("set its property '{}' to false", setting::kAppendOnly);
  state_ = Replay(*state_, {&step, 1}, version());
  AddFiles(step);
  // Readers of the feed take a commit's files of changes, if it has any, for all that it did.
  has_unrecorded_changes_ |= step.changes.empty() && step.changes_data();
  if (!step.changes.empty() && step.info->operation == "RESTORE") has_unrecorded_changes_ = false;
  if (has_unrecorded_changes_ && !actions_.changes.empty())
    throw Unsupported("the change data feed of {} could not tell all that this transaction does",
                      name.ToString())
        .Hint("commit RESTORE, CREATE OR REPLACE or the turning on of the feed by itself");

  if (step.protocol) actions_.protocol = step.protocol;
  if (step.metadata) actions_.metadata = step.metadata;
  for (const auto& [application, transaction] : step.transactions)
    actions_.transactions[application] = transaction;
  for (const auto& [domain, value] : step.domains) actions_.domains[domain] = value;
  if (!actions_.info) {
    actions_.info = step.info;
    return;
  }
  CommitInfo& info = *actions_.info;
  info.parameters.insert(step.info->parameters.begin(), step.info->parameters.end());
  info.metrics = step.info->metrics;
  if (info.operation == "CREATE TABLE" || info.operation == "REPLACE TABLE") {
    if (step.changes_data()) info.operation += " AS SELECT";
  } else if (info.operation != step.info->operation) {
    // A rollback has to show as one.
    const bool restores = info.operation == "RESTORE" || step.info->operation == "RESTORE";
    info.operation = restores ? "RESTORE" : "TRANSACTION";
  }
}

}  // namespace tarn::delta
