// An object in S3, read by ranges.
#pragma once

#include "tarn/storage/s3_service.h"

namespace tarn {

// Opening fetches the object's end, which is the footer or all of it. Small reads fetch more than
// they need, so that neighbouring ones share a request.
std::shared_ptr<ObjectReader> OpenS3Object(std::shared_ptr<S3Service> s3, S3Path path);

}  // namespace tarn
