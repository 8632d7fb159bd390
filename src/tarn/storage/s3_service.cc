#include "tarn/storage/s3_service.h"

#include <cstdlib>

#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>

#include "tarn/base/http_client.h"
#include "tarn/base/ids.h"
#include "tarn/storage/location.h"
#include "tarn/storage/s3_clients.h"

namespace tarn {
namespace {

class Backoff final : public Aws::Client::DefaultRetryStrategy {
 public:
  Backoff() : DefaultRetryStrategy(kS3Retries) {}
  long CalculateDelayBeforeNextRetry(const Aws::Client::AWSError<Aws::Client::CoreErrors>&,
                                     long attempt) const override {
    return S3BackoffMs(attempt);
  }
};

class LentCredentials final : public Aws::Auth::AWSCredentialsProvider {
 public:
  explicit LentCredentials(std::function<TemporaryKeys()> keys) : keys_(std::move(keys)) {}

  Aws::Auth::AWSCredentials GetAWSCredentials() override {
    const TemporaryKeys keys = keys_();
    return {keys.access_key, keys.secret_key, keys.session_token};
  }

 private:
  std::function<TemporaryKeys()> keys_;
};

std::shared_ptr<Aws::Auth::AWSCredentialsProvider> CredentialsFor(const LentAccess& lent) {
  if (lent.keys) return std::make_shared<LentCredentials>(lent.keys);
  return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
}

Aws::S3::S3ClientConfiguration Configure(const std::string& endpoint, const std::string& region) {
  // Only AWS itself is worth asking the instance for its region.
  Aws::S3::S3ClientConfiguration configuration(Aws::Client::ClientConfigurationInitValues{
      .shouldDisableIMDS = !endpoint.empty() || !region.empty()});
  if (!region.empty()) configuration.region = region;
  configuration.endpointOverride = endpoint;
  configuration.useVirtualAddressing = endpoint.empty();
  configuration.retryStrategy = std::make_shared<Backoff>();
  configuration.maxConnections = 64;
  configuration.connectTimeoutMs = 5'000;
  configuration.requestTimeoutMs = 30'000;  // Without any progress.
  configuration.caFile = SystemCaFile();
  if (const char* bundle = std::getenv("AWS_CA_BUNDLE")) configuration.caFile = bundle;
  // Not every store takes trailing checksums, so writes carry Content-MD5 instead.
  configuration.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  configuration.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return configuration;
}

}  // namespace

S3Service::Clients::Sdk::Sdk() {
  options.httpOptions.installSigPipeHandler = true;
  Aws::InitAPI(options);
}

S3Service::Clients::Sdk::~Sdk() { Aws::ShutdownAPI(options); }

S3Service::Clients::Clients(const std::string& endpoint, const LentAccess& lent)
    : configuration(Configure(endpoint, lent.region)),
      credentials(CredentialsFor(lent)),
      s3(credentials, nullptr, configuration) {}

S3Service::S3Service(std::string endpoint, LentAccess lent)
    : endpoint_(std::move(endpoint)), lent_(std::move(lent)) {
  for (const char* variable : {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}) {
    if (const char* value = std::getenv(variable); value != nullptr && endpoint_.empty())
      endpoint_ = value;
  }
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (!endpoint_.empty() && !endpoint_.contains("://")) endpoint_.insert(0, "https://");
}

S3Service::~S3Service() = default;

std::string S3Service::region() { return clients().configuration.region; }

S3Service::Clients& S3Service::clients() {
  std::call_once(started_, [&] { clients_ = std::make_unique<Clients>(endpoint_, lent_); });
  return *clients_;
}

S3Path S3Path::Parse(std::string_view location) {
  const std::string canonical = Canonical(location);
  if (!canonical.starts_with("s3://")) {
    throw Unsupported("cannot reach {}", location)
        .Hint("Tarn reads local paths and s3://BUCKET/...");
  }
  const size_t slash = canonical.find('/', 5);
  return {canonical.substr(5, slash - 5),
          slash == std::string::npos ? "" : canonical.substr(slash + 1)};
}

int64_t S3BackoffMs(int64_t attempt) {
  const int64_t longest = int64_t{40} << attempt;
  return longest / 2 + RandomPositive() % (longest / 2);
}

Error S3Failure(std::string_view action, const S3Path& path, const Aws::S3::S3Error& error) {
  const auto failure = [&](ErrorKind kind) {
    const std::string& code = error.GetExceptionName();
    return Error(kind, "cannot {} {}: {}{}", action, path.ToString(),
                 code.empty() ? "" : code + ": ", error.GetMessage());
  };
  if (error.GetErrorType() == Aws::S3::S3Errors::NO_SUCH_BUCKET)
    return failure(ErrorKind::kUnavailable)
        .Hint("create the bucket, or check its name and --s3-endpoint");
  if (error.GetExceptionName() == "InvalidStorageClass")
    return failure(ErrorKind::kUnsupported)
        .Hint("this store lacks S3's storage classes; set the table property tarn.tiering to off");
  switch (static_cast<int>(error.GetResponseCode())) {
    case 404: return failure(ErrorKind::kNotFound);
    case 412: return failure(ErrorKind::kAlreadyExists);
    case 401:
    case 403:
      return failure(ErrorKind::kDenied)
          .Hint(
              "check Tarn's AWS credentials, such as AWS_ACCESS_KEY_ID or AWS_PROFILE, and their "
              "policy");
    case 301: return failure(ErrorKind::kUnavailable).Hint("set AWS_REGION to the bucket's region");
    default:
      return failure(ErrorKind::kUnavailable).Hint("check that the store is up, and --s3-endpoint");
  }
}

}  // namespace tarn
