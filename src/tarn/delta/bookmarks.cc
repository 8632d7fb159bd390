#include "tarn/delta/bookmarks.h"

#include "tarn/base/text.h"

namespace tarn::delta {
namespace {

// After a bookmark's key, a marker's name has a partition, whose version is its offset, or:
constexpr std::string_view kStartMarker = "start:";  // And a partition.
constexpr std::string_view kTopicMarker =
    "topic:";  // And an incarnation. It has the last advance's version.
constexpr std::string_view kRowsMarker = "rows";  // It has the version that the rows are in.
constexpr int64_t kUnset = -1;                    // No action removes a marker.

struct Markers {
  Bookmark bookmark;
  int64_t moved_at = kUnset;
  int64_t rows_at = kUnset;
};

Markers ReadMarkers(const Snapshot& snapshot, const std::string& source) {
  Markers markers;
  const std::string prefix = BookmarkKey(source) + ":";
  for (auto each = snapshot.transactions.lower_bound(prefix);
       each != snapshot.transactions.end() && each->first.starts_with(prefix); ++each) {
    const std::string_view name = std::string_view(each->first).substr(prefix.size());
    const auto& [version, updated_ms] = each->second;
    const bool is_start = name.starts_with(kStartMarker);
    if (name == kRowsMarker) {
      markers.rows_at = version;
    } else if (name.starts_with(kTopicMarker) && version > markers.moved_at) {
      markers.moved_at = version;
      markers.bookmark.incarnation = name.substr(kTopicMarker.size());
      markers.bookmark.time_ms = updated_ms.value_or(0);
    } else if (const auto partition =
                   ParseNumber<int32_t>(name.substr(is_start ? kStartMarker.size() : 0));
               partition && version != kUnset) {
      (is_start ? markers.bookmark.starts : markers.bookmark.offsets)[*partition] = version;
    }
  }
  return markers;
}

bool IsRolledBack(const Snapshot& snapshot, int64_t rows_at, const HistorySource& source) {
  if (rows_at == kUnset || rows_at >= snapshot.version) return false;
  const History& history = source();
  int64_t version = history.events.empty() ? rows_at : history.events.back()->version.id;
  // Clean-up may have taken the evidence.
  while (version > rows_at && history.Find(version) != nullptr)
    version = history.Origin(version).value_or(kUnset);
  return version < rows_at;
}

}  // namespace

std::optional<Bookmark> ReadBookmark(const Snapshot& snapshot, const std::string& source,
                                     const HistorySource& history) {
  Markers markers = ReadMarkers(snapshot, source);
  if (markers.moved_at == kUnset) return std::nullopt;
  markers.bookmark.is_rolled_back = IsRolledBack(snapshot, markers.rows_at, history);
  return markers.bookmark;
}

std::optional<Bookmark> BookmarkOfRows(const History& history, const std::string& source) {
  std::optional<int64_t> version = history.events.empty() ? -1 : history.events.back()->version.id;
  for (; version >= 0; version = history.Origin(*version)) {
    const Event* event = history.Find(*version);
    if (event == nullptr || !event->version.summary.contains(BookmarkKey(source))) continue;
    return Reading(fmt::format("the offsets in version {}", *version), [&] {
      const Json json = ParseJson(event->version.summary.find(BookmarkKey(source))->second);
      Bookmark bookmark{json.at("topic-id")};
      for (const auto& [partition, offset] : json.at("offsets").items())
        bookmark.offsets[ParseNumber<int32_t>(partition).value()] = offset;
      return bookmark;
    });
  }
  return version ? std::optional(Bookmark()) : std::nullopt;
}

void MoveBookmark(const Snapshot& snapshot, const Advance& advance, const HistorySource& history,
                  int64_t version, int64_t now_ms, Actions& commit) {
  const Markers old = ReadMarkers(snapshot, advance.source);
  const Bookmark next = Advanced(ReadBookmark(snapshot, advance.source, history), advance);
  // All are written each time, since a table may be set to forget markers that stand still.
  const auto mark = [&](std::string_view name, int64_t value) {
    commit.transactions[fmt::format("{}:{}", BookmarkKey(advance.source), name)] = {value, now_ms};
  };
  const auto mark_all = [&](std::string_view kind, const Offsets& before, const Offsets& after) {
    for (const auto& [partition, offset] : before)
      mark(fmt::format("{}{}", kind, partition), kUnset);
    for (const auto& [partition, offset] : after)
      mark(fmt::format("{}{}", kind, partition), offset);
  };
  mark_all("", old.bookmark.offsets, next.offsets);
  mark_all(kStartMarker, old.bookmark.starts, next.starts);
  mark(std::string(kTopicMarker) + next.incarnation, version);
  mark(kRowsMarker, commit.changes_data() || advance.is_reset ? version : old.rows_at);
  if (!commit.changes_data()) return;
  Json offsets = Json::object();
  for (const auto& [partition, offset] : next.offsets) offsets[std::to_string(partition)] = offset;
  commit.info->parameters[BookmarkKey(advance.source)] =
      Json{{"topic-id", next.incarnation}, {"offsets", offsets}}.dump();
  if (IsTopic(advance.source))
    commit.info->parameters[std::string(kRecordsTaken)] = std::to_string(advance.records);
}

}  // namespace tarn::delta
