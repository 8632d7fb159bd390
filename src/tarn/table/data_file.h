// What a table records about each of its files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tarn/base/ids.h"
#include "tarn/table/value.h"

namespace tarn {

// A file of changes has the rows that one commit changed, and is no part of any snapshot.
enum class Content { kData = 0, kPositionDeletes = 1, kEqualityDeletes = 2, kChanges = 3 };

// Whatever is missing is unknown.
struct ColumnStats {
  FieldId field = 0;
  std::optional<int64_t> size;
  std::optional<int64_t> values;  // Nulls and NaNs included.
  std::optional<int64_t> nulls;
  std::optional<int64_t> nans;
  std::optional<std::string> lower;  // As ToBytes gives them. They leave out NaN.
  std::optional<std::string> upper;

  bool operator==(const ColumnStats&) const = default;
};

inline constexpr std::string_view kParquetFormat = "PARQUET";
inline constexpr std::string_view kPuffinFormat = "PUFFIN";
inline constexpr std::string_view kDeltaVectorFormat = "DELETION_VECTOR";
// In place of a path, before a deletion vector that the metadata holds itself.
inline constexpr std::string_view kInlinePrefix = "inline:";

struct DataFile {
  Content content = Content::kData;
  std::string path;
  std::string format{kParquetFormat};
  int spec_id = 0;
  Values partition;
  int64_t rows = 0;
  int64_t size = 0;
  std::vector<ColumnStats> stats;  // In order of field id.
  std::vector<int64_t> split_offsets;
  std::optional<int> sort_order_id;
  std::optional<std::string> key_metadata;
  std::optional<int64_t> first_row_id;
  bool is_clustered = false;  // By the table's clustering keys, as they were then.

  // Of delete files. A deletion vector is a range of bytes in a file that it may share.
  std::vector<FieldId> equality_ids;
  std::optional<std::string> referenced_file;
  std::optional<int64_t> content_offset;
  std::optional<int64_t> content_size;
  int64_t target_rows = 0;  // Of the referenced file, where the format needs them.

  // Set by the commit that adds the file.
  SnapshotId added_by = 0;
  SequenceNumber sequence = 0;  // The age of its rows, which a compaction keeps.
  std::optional<SequenceNumber> file_sequence;
  std::optional<int64_t> added_ms;  // Where the table records it.

  bool is_deletion_vector() const {
    return format == kPuffinFormat || format == kDeltaVectorFormat;
  }
  bool is_inline() const { return path.starts_with(kInlinePrefix); }
  // Of some deletion vectors only the end is known, and others may follow in the file.
  bool AgreesWithSize(int64_t stored) const {
    return format == kDeltaVectorFormat ? stored >= size : stored == size;
  }

  // Unique among the live files of a table.
  std::string Identity() const;
  // Equal for files of the same partition of the same spec.
  std::string PartitionKey() const;
  // The one data file that these position deletes are for, if that is known.
  std::optional<std::string> OnlyTarget() const;

  const ColumnStats* FindStats(FieldId field) const;
  ColumnStats& StatsFor(FieldId field);
};

using FilePtr = std::shared_ptr<const DataFile>;

// A data file with the delete files that apply to it.
struct FileTask {
  FilePtr file;
  std::vector<FilePtr> deletes;
};

}  // namespace tarn
