// The SDK's side of S3Service, for the files of storage/ that call AWS.
#pragma once

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/s3/S3Client.h>

#include "tarn/base/error.h"
#include "tarn/storage/s3_service.h"

namespace tarn {

struct S3Service::Clients {
  struct Sdk {
    Sdk();
    ~Sdk();
    Aws::SDKOptions options;
  };

  Clients(const std::string& endpoint, const LentAccess& lent);

  Sdk sdk;  // Outlives the others.
  Aws::S3::S3ClientConfiguration configuration;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials;
  Aws::S3::S3Client s3;
};

inline constexpr int kS3Retries = 8;

// Grows with each attempt, and is random so that throttled clients spread out.
int64_t S3BackoffMs(int64_t attempt);

inline std::optional<int64_t> S3Milliseconds(const Aws::Utils::DateTime& time) {
  return time.Millis() > 0 ? std::optional(time.Millis()) : std::nullopt;
}

Error S3Failure(std::string_view action, const S3Path& path, const Aws::S3::S3Error& error);

}  // namespace tarn
