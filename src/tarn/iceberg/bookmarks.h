#pragma once

// Bookmarks stand in a table property, which outlasts compaction and expiry by any engine, and in
// the summary of the snapshot that moved them, which tells where to resume after a rollback.

#include <optional>
#include <string>

#include "tarn/iceberg/metadata.h"
#include "tarn/table/bookmark.h"

namespace tarn::iceberg {

std::optional<Bookmark> ReadBookmark(const TableMetadata& table, const std::string& source);
// As Table::BookmarkOfRows.
std::optional<Bookmark> BookmarkOfHead(const TableMetadata& table, const std::string& source);

// The new value of the property. `snapshot` is null if no row changes, and otherwise gets the
// bookmark in its summary. Throws kConflict if the advance is refused.
std::string MoveBookmark(const TableMetadata& table, const Advance& advance, Snapshot* snapshot,
                         int64_t now_ms);

}  // namespace tarn::iceberg
