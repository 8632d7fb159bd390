// Makes a request with an Idempotency-Key take effect once, however often it is sent. A change is
// found again in the audit trail, which commits with it and so outlives the server. A refusal is
// remembered in memory. Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

#include "tarn/base/expiring_map.h"
#include "tarn/server/call.h"

namespace tarn::server {

class Replays {
 public:
  // `respond` must not make its change again if `call.done` is set. It does not throw.
  HttpResponse Once(Call& call, const std::string& key,
                    const std::function<HttpResponse()>& respond);

 private:
  struct Refusal {
    std::string request_key;
    HttpResponse response;
  };

  std::mutex mutex_;
  std::condition_variable ended_;
  std::set<std::string> running_;
  ExpiringMap<Refusal> refusals_{3600, 16 * kMiB};
};

}  // namespace tarn::server
