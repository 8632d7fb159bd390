// Tarn's API as commands call it: on a server, or in this process on a warehouse.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "tarn/server/json.h"
#include "tarn/service/warehouse.h"

namespace tarn::cli {

using server::Json;

// What to do if there is no warehouse.
enum class IfMissing { kFail, kCreate, kTakeAsEmpty };

// `path` follows /api/v1. Returns null for no content, and throws what the route threw.
Json CallLocally(Warehouse& warehouse, IfMissing if_missing, const std::string& method,
                 const std::string& path, const Json& body, const std::stop_token& stop);

struct ServerSettings {
  std::string url;
  std::string credential_file;  // Otherwise TARN_CREDENTIAL or TARN_TOKEN holds the secret.
  std::string ca_file;
};

// Signs in at the first call, and again when its token has expired.
class RemoteApi {
 public:
  explicit RemoteApi(ServerSettings settings);

  Json Call(const std::string& method, const std::string& path, const Json& body = nullptr) {
    return Send(method, path, body, {}, {});
  }

  // With `take_line`, the reply is streamed. A stop drops the connection, which ends the work.
  Json Send(const std::string& method, const std::string& path, const Json& body,
            const std::stop_token& stop, const std::function<void(const Json&)>& take_line = {});

 private:
  void SignIn();

  ServerSettings settings_;
  std::string credential_;
  std::string token_;
};

}  // namespace tarn::cli
