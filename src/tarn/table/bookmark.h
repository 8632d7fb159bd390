#pragma once

// How far a table has taken the records of a log, such as a Kafka topic. It commits with the rows.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tarn/base/error.h"

namespace tarn {

// Of the table properties and snapshot summary keys that hold bookmarks.
inline constexpr std::string_view kBookmarkPrefix = "tarn.kafka.offsets.";
// The same for Tarn's own jobs, such as a backfill.
inline constexpr std::string_view kProgressPrefix = "tarn.progress.";
// In a snapshot's summary: how many records of the log it took.
inline constexpr std::string_view kRecordsTaken = "tarn.kafka.records";

// A topic is named `cluster/topic`, and a job has no slash in its name.
inline bool IsTopic(std::string_view source) { return source.contains('/'); }

inline std::string BookmarkKey(const std::string& source) {
  return std::string(IsTopic(source) ? kBookmarkPrefix : kProgressPrefix) + source;
}

// For each partition, the first offset that is yet to be taken.
using Offsets = std::map<int32_t, int64_t>;

struct Bookmark {
  std::string incarnation;  // Tells the log from an earlier one of the same name.
  Offsets offsets;
  int64_t time_ms = 0;
  Offsets starts;  // Where it began, if it was told to before it had taken a record.
  // The table no longer has the rows that the offsets stand for.
  bool is_rolled_back = false;
};

// Moves a bookmark. It is refused unless each partition of `to` stands where `from` says, which
// fences a stale writer.
struct Advance {
  std::string source;
  std::string incarnation;
  Offsets from;
  Offsets to;
  int64_t records = 0;
  bool is_reset = false;  // Replaces the bookmark, whatever it is.
  bool ignores_rollback = false;
};

// Throws kConflict unless `stored` and `from` agree on each partition of `to`.
inline void RequireUnmoved(const Offsets& stored, const Offsets& from, const Offsets& to,
                           std::string_view source) {
  for (const auto& [partition, offset] : to) {
    const auto in = [&](const Offsets& offsets) {
      return offsets.contains(partition) ? offsets.at(partition) : -1;
    };
    if (in(stored) != in(from))
      throw Conflict("another writer has moved the offset of partition {} of {}", partition,
                     source);
  }
}

// Where the advance leaves a table's bookmark, but for its time. Throws kConflict if it is refused.
inline Bookmark Advanced(const std::optional<Bookmark>& stored, const Advance& advance) {
  const Bookmark old = stored.value_or(Bookmark{advance.incarnation});
  Bookmark next{advance.incarnation};
  if (!advance.is_reset) {
    if (old.incarnation != advance.incarnation || (old.is_rolled_back && !advance.ignores_rollback))
      throw Conflict("the table was rolled back, or {} was created again", advance.source);
    RequireUnmoved(old.offsets, advance.from, advance.to, advance.source);
    next = old;
    next.is_rolled_back = false;
  } else if (old.incarnation == advance.incarnation) {
    next.starts = old.offsets == old.starts ? advance.to : old.starts;
  }
  for (const auto& [partition, offset] : advance.to) next.offsets[partition] = offset;
  return next;
}

}  // namespace tarn
