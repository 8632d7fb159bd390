#include "tarn/delta/history.h"

#include <algorithm>
#include <unordered_set>

#include "tarn/base/text.h"

namespace tarn::delta {
namespace {

std::optional<int64_t> NumberIn(const Properties& summary, std::string_view key) {
  return ParseNumber<int64_t>(GetText(summary, key, ""));
}

}  // namespace

EventPtr Summarize(int64_t version, const Actions& commit, int64_t modified_ms) {
  const CommitInfo info = commit.info.value_or(CommitInfo());
  Event event{Version{.id = version,
                      .timestamp_ms = info.in_commit_timestamp_ms.value_or(modified_ms),
                      .summary = info.parameters,
                      .changes_rows = commit.changes_data()},
              info.operation};
  if (version > 0) event.version.parent = version - 1;
  Properties& summary = event.version.summary;
  summary.insert(info.metrics.begin(), info.metrics.end());
  if (!info.engine.empty())
    summary["engine-name"] = Lower(info.engine.substr(0, info.engine.find('/')));

  // A file that only gets another deletion vector counts as neither added nor removed.
  std::unordered_set<std::string_view> removed;
  for (const FileActionPtr& file : commit.removes) removed.insert(file->path);
  int64_t added = 0;
  for (const FileActionPtr& file : commit.adds) added += removed.erase(file->path) == 0;
  const auto count = [&](const char* key, int64_t number) {
    if (number > 0) summary[key] = std::to_string(number);
  };
  count("added-data-files", added);
  count("deleted-data-files", std::ssize(removed));
  count("added-delete-files", std::ranges::count_if(commit.adds, [](const FileActionPtr& file) {
          return file->vector.has_value();
        }));
  event.version.operation = commit.adds.empty() && commit.removes.empty() ? "metadata"
                            : !event.version.changes_rows                 ? "replace"
                            : commit.removes.empty()                      ? "append"
                            : added > 0                                   ? "overwrite"
                                                                          : "delete";
  return std::make_shared<const Event>(std::move(event));
}

int64_t History::FirstRetained() const {
  int64_t first = first_replayable;
  for (const EventPtr& event : events) {
    const Properties& summary = event->version.summary;
    first = std::max(first, NumberIn(summary, parameter::kRetainedFrom).value_or(0));
    // Another engine's vacuum keeps the version that was current when its window began.
    if (event->operation != "VACUUM START" || NumberIn(summary, "numFilesToDelete") == 0) continue;
    auto window_ms = NumberIn(summary, "specifiedRetentionMillis");
    if (!window_ms) window_ms = NumberIn(summary, "defaultRetentionMillis");
    const auto after = std::ranges::upper_bound(
        events, event->version.timestamp_ms - window_ms.value_or(INT64_MAX / 2), {},
        [](const EventPtr& each) { return each->version.timestamp_ms; });
    if (after != events.begin())
      first = std::max(first, std::min((*std::prev(after))->version.id, event->version.id - 1));
  }
  return events.empty() ? first : std::min(first, events.back()->version.id);
}

const Event* History::Find(int64_t version) const {
  const int64_t index = events.empty() ? -1 : version - events[0]->version.id;
  return index >= 0 && index < std::ssize(events) ? events[index].get() : nullptr;
}

std::optional<int64_t> History::Origin(int64_t version) const {
  const Event* event = Find(version);
  if (event == nullptr) return std::nullopt;
  if (event->operation != "RESTORE") return version - 1;
  const auto restored = NumberIn(event->version.summary, "version");
  return restored < version ? restored : std::nullopt;
}

}  // namespace tarn::delta
