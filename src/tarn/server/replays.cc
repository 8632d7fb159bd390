#include "tarn/server/replays.h"

#include <fmt/format.h>

#include "tarn/base/crypto.h"
#include "tarn/base/scope_exit.h"

namespace tarn::server {

HttpResponse Replays::Once(Call& call, const std::string& key,
                           const std::function<HttpResponse()>& respond) {
  const auto digest = [](const std::string& text) { return Sha256(text).substr(0, 32); };
  Caller caller = call.caller();
  const std::string id = digest(caller.name + "\n" + key);
  const HttpRequest& http = call.http;
  caller.request_key =
      id + digest(fmt::format("{} {}?{}\n{}", http.method, http.path, http.query, call.Text()));
  {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return running_.insert(id).second; });
  }
  const ScopeExit end([&] {
    const std::scoped_lock lock(mutex_);
    running_.erase(id);
    ended_.notify_all();
  });

  call.done = call.catalog.records().FindRequest(id);
  const auto refusal = refusals_.Find(id);
  if ((call.done && call.done->request_key != caller.request_key) ||
      (refusal && refusal->request_key != caller.request_key))
    throw HttpError(422, "UnprocessableEntityException",
                    "this Idempotency-Key was used for another request");
  if (refusal) return refusal->response;
  call.catalog = call.catalog.As(caller);
  HttpResponse response = respond();
  // Another server may have got the same request, and made the change meanwhile.
  if (response.status / 100 == 4 && !call.done) {
    const auto made = call.catalog.records().FindRequest(caller.request_key);
    if (made) {
      call.done = made;
      response = respond();
    }
  }
  if (response.status / 100 != 4) return response;
  if (call.done) {
    // A client takes a 4xx to mean that nothing was committed, and deletes its files.
    throw HttpError(500, "CommitStateUnknownException",
                    "the change was made, but its result can no longer be shown");
  }
  refusals_.Put(id, {caller.request_key, response}, std::ssize(response.body) + 256);
  return response;
}

}  // namespace tarn::server
