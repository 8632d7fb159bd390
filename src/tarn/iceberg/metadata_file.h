// Table metadata as files: versions 1 to 3.
#pragma once

#include <string>

#include "tarn/iceberg/metadata.h"
#include "tarn/storage/object_store.h"

namespace tarn::iceberg {

// The file may be gzipped.
StoredMetadata ReadMetadata(ObjectStore& store, const std::string& file);
// For the contents of `file` that came another way.
StoredMetadata MetadataFromText(std::string text, const std::string& file);

std::string ToJsonText(const TableMetadata& metadata);

// Where manifests and metadata files go, for a table that is at `location`.
std::string MetadataFolder(const Properties& properties, const std::string& location);

// The name of the metadata file that follows `previous`, which is empty for a new table or view.
std::string NextMetadataName(std::string_view previous);

// `location` if it is a metadata file, or else the newest one of the table in that folder.
std::string FindMetadataFile(ObjectStore& store, const std::string& location);

}  // namespace tarn::iceberg
