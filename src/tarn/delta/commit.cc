#include "tarn/delta/commit.h"

#include "tarn/base/error.h"

namespace tarn::delta {
namespace {

int64_t TimeOf(const Log& log, int64_t version) {
  const auto file = log.store().Stat(log.CommitFile(version));
  if (!file) return 0;
  const auto info = log.Read(version, version)[0].info;
  return info && info->in_commit_timestamp_ms ? *info->in_commit_timestamp_ms
                                              : file->modified_ms.value_or(0);
}

Actions Completed(const DeltaTable& staged) {
  const Draft& draft = staged.draft();
  const Snapshot& base = *draft.base();
  Actions actions = draft.actions();
  CommitInfo& info = *actions.info;
  info.timestamp_ms = staged.home()->clock->NowMs();
  info.engine = "Tarn/" TARN_VERSION;
  info.id = NewUuid();
  info.is_blind_append = info.operation == "WRITE" && actions.removes.empty() &&
                         GetText(info.parameters, "mode", "") == "Append";
  if (base.version >= 0) info.read_version = base.version;
  if (!staged.definition().IsActive(setting::kTimestamps)) return actions;
  info.in_commit_timestamp_ms =
      std::max(info.timestamp_ms, base.version < 0 ? 0 : TimeOf(staged.log(), base.version) + 1);
  if (base.version >= 0 && !base.definition->IsActive(setting::kTimestamps)) {
    if (!actions.metadata) actions.metadata = staged.definition().metadata;
    Properties& configuration = actions.metadata->configuration;
    configuration[std::string(setting::kTimestampsSinceVersion)] = std::to_string(draft.version());
    configuration[std::string(setting::kTimestampsSinceMs)] =
        std::to_string(*info.in_commit_timestamp_ms);
  }
  return actions;
}

Error Unknown(const DeltaTable& table, std::string_view reason) {
  return Error(ErrorKind::kCommitUnknown, "it is not known whether the commit to {} happened: {}",
               table.name().ToString(), reason)
      .Hint("its files were kept; look at DESCRIBE HISTORY before you run it again");
}

// False if another commit has the version.
bool TryPut(const DeltaTable& staged, const std::string& text) {
  const Log& log = staged.log();
  const std::string file = log.CommitFile(staged.draft().version());
  try {
    log.store().PutIfAbsent(file, text);
    return true;
  } catch (const std::exception& failure) {
    // Even a refusal may answer a second try, after the first has landed.
    const auto is = [](const std::exception& thrown, ErrorKind kind) {
      const auto* error = dynamic_cast<const Error*>(&thrown);
      return error != nullptr && error->kind() == kind;
    };
    try {
      return log.store().Get(file) == text;
    } catch (const std::exception& second) {
      if (!is(failure, ErrorKind::kDenied) || !is(second, ErrorKind::kNotFound))
        throw Unknown(staged, failure.what());
    }
    throw;
  }
}

// A clean-up may have freed the version just before it was taken, and then no reader looks there.
void RequireReachable(const DeltaTable& staged) {
  const Log& log = staged.log();
  const int64_t version = staged.draft().version();
  bool is_in_gap = false;
  try {
    is_in_gap = version > 0 && !log.store().Stat(log.CommitFile(version - 1)) &&
                log.LastCheckpoint() > version;
  } catch (const std::exception& failure) {
    throw Unknown(staged, failure.what());
  }
  if (is_in_gap) throw Unknown(staged, "its log was cleaned up at the same time");
}

}  // namespace

std::shared_ptr<const DeltaTable> Commit(std::shared_ptr<const DeltaTable> staged,
                                         const std::function<void()>& before_try) {
  Log& log = staged->log();
  // A retry costs only metadata, and giving up would waste the data files.
  const int64_t retries = GetNumber(staged->properties(), property::kCommitRetries, 200);
  for (int64_t attempt = 0; attempt <= retries; ++attempt) {
    const bool is_new = staged->draft().version() == 0;
    if (const SnapshotPtr latest = is_new ? nullptr : log.Latest();
        latest && latest != staged->draft().base())
      staged = staged->Rebase(latest);
    const Actions actions = Completed(*staged);
    const SnapshotPtr next =
        Replay(*staged->draft().base(), {&actions, 1}, staged->draft().version());
    before_try();
    if (TryPut(*staged, ToJsonLines(actions))) {
      RequireReachable(*staged);
      return std::make_shared<const DeltaTable>(staged->home(), next);
    }
    if (is_new)
      throw Invalid("the location {} already holds a table", staged->location())
          .Hint("add that table with `tarn register`");
    const int64_t longest_ms = int64_t{2} << std::min<int64_t>(attempt, 6);
    staged->home()->clock->Sleep(std::chrono::milliseconds(RandomPositive() % longest_ms));
  }
  throw Conflict("cannot commit to {}: other writers kept getting ahead", staged->name().ToString())
      .Hint("run it again, or raise the table property '{}'", property::kCommitRetries);
}

void CheckpointIfDue(const DeltaTable& committed) {
  const int64_t interval =
      std::max<int64_t>(1, GetNumber(committed.properties(), setting::kCheckpointInterval, 10));
  const int64_t version = committed.state().version;
  if (version > 0 && version % interval == 0)
    committed.log().WriteCheckpoint(committed.state(), committed.home()->clock->NowMs());
}

}  // namespace tarn::delta
