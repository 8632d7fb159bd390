// Requests to an Iceberg REST catalog: its configuration, and signing in. Thread-safe.
#pragma once

#include <mutex>

#include "tarn/base/clock.h"
#include "tarn/federation/catalog_spec.h"
#include "tarn/federation/exchange.h"

namespace tarn::federation {

class RestClient {
 public:
  RestClient(CatalogSpec spec, std::shared_ptr<S3Service> own)
      : spec_(std::move(spec)), own_(std::move(own)) {}

  // `path` follows the version and the prefix. Any method but GET counts as writing.
  Answer Send(const std::string& method, const std::string& path, const Json& body = nullptr,
              const std::stop_token& stop = {});

  // The catalog's defaults and overrides.
  Properties Configuration(const std::stop_token& stop = {});
  // A namespace as it stands in a URL.
  std::string Encoded(const std::string& space);

 private:
  Answer SendTo(const std::string& method, const std::string& url, const Json& body,
                const std::stop_token& stop);
  // Empty if the catalog takes none.
  std::string Token(const std::stop_token& stop);

  const CatalogSpec spec_;
  const std::shared_ptr<S3Service> own_;

  std::mutex mutex_;  // Never held during a request.
  std::optional<Properties> configuration_;
  std::string token_;
  Stopwatch token_age_;
  double token_seconds_ = 0;
};

// What an answer other than a success means.
Error Refusal(const Answer& answer);

}  // namespace tarn::federation
