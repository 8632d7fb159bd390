// Manifests and manifest lists, with inherited values filled in.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tarn/table/data_file.h"

namespace tarn::iceberg {

enum class Status { kExisting = 0, kAdded = 1, kDeleted = 2 };

struct ManifestEntry {
  Status status = Status::kAdded;
  SnapshotId snapshot = 0;  // That added the file, or deleted it.
  FilePtr file;

  bool is_live() const { return status != Status::kDeleted; }
};

struct PartitionSummary {
  bool has_null = false;
  std::optional<bool> has_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;

  bool operator==(const PartitionSummary&) const = default;
};

// A file's sequence number while it is left for the commit to assign.
inline constexpr SequenceNumber kUnassigned = -1;

struct ManifestFile {
  std::string path;
  int64_t length = 0;
  int spec_id = 0;
  bool has_deletes = false;  // Whether it lists delete files, rather than data files.
  SequenceNumber sequence = 0;
  SequenceNumber min_sequence = 0;
  SnapshotId added_by = 0;
  // By Status. Version 1 may leave them unknown.
  std::array<std::optional<int64_t>, 3> files;
  std::array<std::optional<int64_t>, 3> rows;
  std::vector<PartitionSummary> partitions;
  std::optional<std::string> key_metadata;
  std::optional<int64_t> first_row_id;

  bool operator==(const ManifestFile&) const = default;
  std::optional<int64_t> live_files() const {
    return files[0] && files[1] ? std::optional(*files[0] + *files[1]) : std::nullopt;
  }
  // Sets the counts.
  void Count(const std::vector<ManifestEntry>& entries) {
    files = rows = {0, 0, 0};
    for (const ManifestEntry& entry : entries) {
      ++*files[static_cast<size_t>(entry.status)];
      *rows[static_cast<size_t>(entry.status)] += entry.file->rows;
    }
  }
};

}  // namespace tarn::iceberg
