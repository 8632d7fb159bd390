// Storage classes on S3.
#pragma once

#include "tarn/storage/object_store.h"
#include "tarn/storage/s3_service.h"

namespace tarn {

// A HEAD request, which is no access for Intelligent-Tiering.
std::optional<ObjectInfo> StatS3Object(S3Service& s3, const S3Path& path);

// Copies the object onto itself, which S3 does all at once or not at all.
void SetS3StorageClass(S3Service& s3, const S3Path& path, const std::string& storage_class);

// Whether the bucket may keep earlier versions of what is deleted. True if Tarn may not ask.
bool MayKeepVersions(S3Service& s3, const std::string& bucket);

}  // namespace tarn
