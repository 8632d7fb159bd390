// Deletion vectors in Puffin files.
#pragma once

#include <span>

#include "tarn/iceberg/manifest_copy.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/table.h"

namespace tarn::iceberg {

// Reads by offset and length, so it needs no footer, and checks the magic bytes and the checksum.
RowSet ReadDeletionVector(ObjectStore& store, const DataFile& vector);

// Writes one file with a vector for each deletion, and describes the vectors.
std::vector<FilePtr> WriteDeletionVectors(ObjectStore& store, const std::string& path,
                                          std::span<const RowDeletion> deletions);

// A file of vectors whose footer names their data files by other paths. No vector changes its
// place.
std::string WithMovedTargets(std::string bytes, const PathMap& move);

}  // namespace tarn::iceberg
