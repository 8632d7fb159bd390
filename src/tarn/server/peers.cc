#include "tarn/server/peers.h"

#include <thread>

#include "tarn/base/http_client.h"
#include "tarn/base/sleep.h"

namespace tarn::server {
namespace {

constexpr const char* kPassedOn = "x-tarn-passed-on";

std::string ClaimName(const Call& call, const std::string& what) {
  return fmt::format("{}\n{}", what, call.caller().name);
}

}  // namespace

void ClaimForThisServer(const Call& call, const std::string& what) {
  call.catalog.notes().Put(ClaimName(call, what), call.services.peer_url, 30 * kDayMs);
}

void ReleaseClaim(const Call& call, const std::string& what) {
  Afterwards([&] { call.catalog.notes().Erase(ClaimName(call, what)); });
}

std::optional<HttpResponse> AskOwner(Call& call, const std::string& what) {
  const HttpRequest& http = call.http;
  const auto owner = call.catalog.notes().Find(ClaimName(call, what));
  if (!owner || owner == call.services.peer_url || http.headers.contains(kPassedOn))
    return std::nullopt;
  std::stop_source abandoned;
  HttpCall passed{.method = http.method,
                  .url = *owner + http.path,
                  .headers = {fmt::format("{}: 1", kPassedOn)},
                  .body = call.Text(),
                  .stop = abandoned.get_token(),
                  .has_effects = http.method == "POST"};
  for (const char* name : {"authorization", "accept", "content-type"}) {
    if (http.headers.contains(name))
      passed.headers.push_back(fmt::format("{}: {}", name, http.Header(name)));
  }
  if (http.Header("accept").contains("application/x-ndjson")) passed.stream = http.stream;
  const std::jthread watchdog([&](const std::stop_token& done) {
    for (; !done.stop_requested(); SleepUnlessStopped(done, std::chrono::milliseconds(100))) {
      if (http.is_abandoned()) abandoned.request_stop();
    }
  });
  try {
    HttpReply reply = Fetch(passed);
    return HttpResponse{reply.status, std::move(reply.body)};
  } catch (const Error& error) {
    throw error.In(fmt::format("the {} is on another server", what))
        .Hint("{}", error.kind() == ErrorKind::kCommitUnknown
                        ? "the request may have taken effect there; look before you send it again"
                        : "it ends with that server; if that is up, check its --peer-url");
  }
}

}  // namespace tarn::server
