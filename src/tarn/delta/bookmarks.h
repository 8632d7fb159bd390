// Bookmarks as `txn` markers, which every engine's checkpoints keep.
#pragma once

#include <functional>

#include "tarn/delta/history.h"
#include "tarn/delta/snapshot.h"

namespace tarn::delta {

// Called only if the versions after the bookmark's have to be looked at.
using HistorySource = std::function<const History&()>;

std::optional<Bookmark> ReadBookmark(const Snapshot& snapshot, const std::string& source,
                                     const HistorySource& history);

// As Table::BookmarkOfRows.
std::optional<Bookmark> BookmarkOfRows(const History& history, const std::string& source);

// Enters the advance in `commit`, which follows on `snapshot`. Throws kConflict if it is refused.
void MoveBookmark(const Snapshot& snapshot, const Advance& advance, const HistorySource& history,
                  int64_t version, int64_t now_ms, Actions& commit);

}  // namespace tarn::delta
