// One HTTP request at a time, through libcurl. It follows no redirect.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace tarn {

struct HttpCall {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  // As `Name: value`.
  std::string body;
  std::string ca_file;      // Empty for the system's authorities.
  int timeout_seconds = 0;  // For the whole call; 0 for none.
  std::stop_token stop;
  bool has_effects = false;
  // Takes the body of a 200 as it arrives, which then is not in the reply.
  std::function<void(std::string_view)> stream;
};

struct HttpReply {
  int status = 0;
  std::string body;
};

// Throws kUnavailable if there is no complete reply, or kCommitUnknown if the call has effects and
// may have arrived.
HttpReply Fetch(const HttpCall& call);

// The file of certificate authorities that SSL_CERT_FILE or the system provides, or empty. The one
// that the libraries were built with is gone in a packaged build.
std::string SystemCaFile();

// For a host name or address, without a port.
bool IsLoopback(std::string_view host);

// `host` of `host:port`, `[::1]:port` or a URL.
std::string HostOf(std::string_view address);

}  // namespace tarn
