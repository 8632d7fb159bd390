// The order in which compaction lays out rows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tarn/table/table.h"

namespace tarn {

enum class Strategy { kAuto, kBinpack, kSort, kZOrder };

std::string_view NameOf(Strategy strategy);
Strategy ParseStrategy(std::string_view name);

// The items of a list such as `a, b.c DESC`.
std::vector<std::string> SplitColumns(std::string_view columns);
// The table's sort order as such items.
std::vector<std::string> SortOrderColumns(const Table& table);

struct Clustering {
  // `columns` is a list such as `a, b.c DESC NULLS LAST`, or empty for the table's clustering
  // or sort order.
  // Throws if the strategy needs keys and has none, or they do not fit the table.
  static Clustering Of(const Table& table, Strategy strategy, std::string_view columns);

  bool orders_rows() const { return !keys.empty(); }

  // Files that were written in this order carry a tag in their name, which outlasts whatever other
  // engines do to the metadata.
  // `cube` comes from NewCube, once for the files that are written together.
  std::string Tagged(std::string path, const std::string& cube) const;
  bool IsTagged(const DataFile& file) const;
  // Also if the table's clustering had other keys then, or another engine wrote it.
  bool IsInOrder(const DataFile& file) const;

  // The files that one run has clustered form a cube: they lie apart from each other, and each
  // cube overlaps all others. Both give an empty text unless this is the table's clustering.
  std::string NewCube() const;
  std::string_view CubeOf(const DataFile& file) const;

  // How many of the other files one file's bounds cut into, as a share, on average. It is 0 for
  // files that were clustered together, or nearly so, and 1 if the keys let no file be skipped.
  double Overlap(std::span<const FilePtr> files) const;

  Strategy strategy = Strategy::kBinpack;
  std::vector<SortField> keys;
  std::vector<Type> types;           // Of the keys' columns.
  std::optional<int> sort_order_id;  // If this is the table's own sort order.
  std::string tag;
  std::pair<Strategy, std::string> origin = {Strategy::kBinpack, ""};  // What Of was given.
  bool is_liquid = false;  // If this is the table's own CLUSTER BY.
};

}  // namespace tarn
