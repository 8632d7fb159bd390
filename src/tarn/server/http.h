// A request and its response, apart from how they travel.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tarn/base/text.h"
#include "tarn/base/units.h"

namespace tarn::server {

inline constexpr int64_t kLargestBody = 16 * kMiB;

// Ends a request with a status that no ErrorKind maps to, or in words that a client looks for.
struct HttpError : std::runtime_error {
  HttpError(int status, std::string type, const std::string& message)
      : std::runtime_error(message), status(status), type(std::move(type)) {}

  int status;
  std::string type;  // As the Iceberg REST specification names it.
};

using BodySink = std::function<void(std::string_view)>;

struct HttpRequest {
  std::string Header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }

  std::string BearerToken() const {
    const std::string header = Header("authorization");
    return EqualsIgnoreCase(header.substr(0, 7), "bearer ") ? header.substr(7) : "";
  }

  std::string method;
  std::string path;  // Still escaped, like `query`.
  std::string query;
  std::map<std::string, std::string> headers;  // By names in lower case.

  // Call one of them, once. Until then the body stays unread, so a refused caller costs no memory.
  std::function<std::string(int64_t limit)> read_body;
  // For a body of any size. It throws unless all of it has arrived.
  std::function<void(const BodySink&)> stream_body;
  // Sends bytes at once, as the start of a 200 with lines of JSON. The response's body ends it.
  std::function<void(std::string_view)> stream;
  // Thread-safe.
  std::function<bool()> is_abandoned;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  const char* type = "application/json";
  bool is_immutable = false;  // Whether a browser may keep it.
};

// Called on many threads at once. It does not throw.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

}  // namespace tarn::server
