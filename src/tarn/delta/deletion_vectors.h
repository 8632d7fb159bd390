// Deletion vectors, in files and inline.
#pragma once

#include "tarn/delta/actions.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/table.h"

namespace tarn::delta {

// A vector as the delete file of `data`, in the table at `location`.
FilePtr AsDeleteFile(const DeletionVector& vector, const DataFile& data,
                     const std::string& location);
// The inverse, for one that WriteVectors gave.
DeletionVector AsDescriptor(const DataFile& vector);

RowSet ReadVector(ObjectStore& store, const DataFile& vector);

// Into one new file.
std::vector<FilePtr> WriteVectors(ObjectStore& store, const std::string& location,
                                  std::span<const RowDeletion> deletions);

}  // namespace tarn::delta
