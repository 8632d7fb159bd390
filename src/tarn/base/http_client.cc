#include "tarn/base/http_client.h"

#include <cstdlib>
#include <memory>

#include <arpa/inet.h>
#include <curl/curl.h>
#include <unistd.h>

#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

struct Transfer {
  const HttpCall& call;
  CURL* handle;
  HttpReply reply;
  std::exception_ptr failure;

  void ReadStatus() {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    reply.status = static_cast<int>(status);
  }
};

size_t Receive(char* bytes, size_t, size_t size, Transfer* transfer) {
  try {
    transfer->ReadStatus();
    if (transfer->call.stream && transfer->reply.status == 200) {
      transfer->call.stream({bytes, size});
    } else {
      transfer->reply.body.append(bytes, size);
    }
    return size;
  } catch (...) {
    transfer->failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

int IsStopped(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return int{transfer->call.stop.stop_requested()};
}

}  // namespace

HttpReply Fetch(const HttpCall& call) {
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* handle = owner.get();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : call.headers)
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  Transfer transfer{call, handle};
  curl_easy_setopt(handle, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  if (!call.body.empty()) {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(call.body.size()));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, call.body.data());
  }
  const std::string ca_file = call.ca_file.empty() ? SystemCaFile() : call.ca_file;
  if (!ca_file.empty()) curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file.c_str());
  if (IsLoopback(HostOf(call.url))) curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(handle, CURLOPT_TIMEOUT, long{call.timeout_seconds});
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, IsStopped);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);

  const CURLcode code = curl_easy_perform(handle);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code != CURLE_OK) {
    ThrowIfStopped(call.stop);
    const bool may_have_arrived =
        code != CURLE_COULDNT_CONNECT && code != CURLE_COULDNT_RESOLVE_HOST;
    throw Error(
        call.has_effects && may_have_arrived ? ErrorKind::kCommitUnknown : ErrorKind::kUnavailable,
        "no answer from {}: {}", call.url, curl_easy_strerror(code));
  }
  transfer.ReadStatus();
  return std::move(transfer.reply);
}

std::string SystemCaFile() {
  if (const char* file = std::getenv("SSL_CERT_FILE")) return file;
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/cert.pem"}) {
    if (access(file, R_OK) == 0) return file;
  }
  return "";
}

bool IsLoopback(std::string_view host) {
  in_addr address{};
  return EqualsIgnoreCase(host, "localhost") || host == "::1" ||
         (inet_pton(AF_INET, std::string(host).c_str(), &address) == 1 && host.starts_with("127."));
}

std::string HostOf(std::string_view address) {
  if (const size_t scheme = address.find("://"); scheme != std::string_view::npos)
    address.remove_prefix(scheme + 3);
  address = address.substr(0, address.find_first_of("/?#"));
  address.remove_prefix(address.rfind('@') + 1);
  if (address.starts_with('[')) return std::string(address.substr(1, address.find(']') - 1));
  return std::string(address.substr(0, address.find(':')));
}

}  // namespace tarn
