// A new object in S3, sent whole if it is small and otherwise in parts.
#pragma once

#include "tarn/storage/s3_service.h"

namespace tarn {

// It is Close() that throws kAlreadyExists.
std::unique_ptr<ObjectWriter> CreateS3Object(std::shared_ptr<S3Service> s3, S3Path path,
                                             std::string storage_class, bool overwrites = false);

}  // namespace tarn
