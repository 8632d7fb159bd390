// The S3 that this process talks to. The AWS SDK starts on first use, and finds credentials and
// region by its usual chain. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "tarn/storage/object_store.h"

namespace tarn {

struct TemporaryKeys {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  int64_t expires_ms = 0;
};

// Access that another catalog has lent.
struct LentAccess {
  std::string region;
  std::function<TemporaryKeys()> keys;  // Asked before each request.
};

class S3Service {
 public:
  struct Clients;

  // Without `endpoint`, AWS's variables may name one.
  explicit S3Service(std::string endpoint, LentAccess lent = {});
  ~S3Service();

  // Empty for AWS itself. Any other is addressed in path style.
  const std::string& endpoint() const { return endpoint_; }
  std::string region();
  Clients& clients();

 private:
  std::string endpoint_;
  LentAccess lent_;
  std::once_flag started_;
  std::unique_ptr<Clients> clients_;
};

struct S3Path {
  // Of an s3://, s3a:// or s3n:// location; throws on any other.
  static S3Path Parse(std::string_view location);
  std::string ToString() const { return "s3://" + bucket + "/" + key; }

  std::string bucket;
  std::string key;
};

// Locations with a scheme go to S3, and all others to the local file system.
StorePtr MakeStore(std::shared_ptr<S3Service> s3);

}  // namespace tarn
