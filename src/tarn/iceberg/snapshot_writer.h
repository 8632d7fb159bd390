// Turns a change into a snapshot: its manifests, its manifest list and its summary.
#pragma once

#include "tarn/iceberg/manifest_reader.h"

namespace tarn::iceberg {

struct SnapshotRequest {
  const Change& change;
  SnapshotId id = 0;
  SequenceNumber read_sequence = 0;  // Of the snapshot that the change was made from.
  int64_t now_ms = 0;
  std::string folder;
};

// Writes to `files`, on top of the head of the change's branch. Throws kConflict if a file that the
// change removes, or deletes rows from, is not live there.
Snapshot WriteSnapshot(const SnapshotRequest& request, const TableMetadata& table,
                       ManifestReader& reader, ObjectStore& files);

}  // namespace tarn::iceberg
