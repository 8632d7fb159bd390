#include "tarn/federation/exchange.h"

#include "tarn/base/ids.h"
#include "tarn/base/sleep.h"

namespace tarn::federation {
namespace {

Answer AnswerOf(const HttpReply& reply) {
  Answer answer{reply.status, Json::object()};
  try {
    if (Json body = iceberg::ParseJson(reply.body); body.is_object()) answer.body = std::move(body);
  } catch (const Error&) {
    return answer;  // Such as a proxy's page, or no content.
  }
  return answer;
}

bool IsThrottled(const Answer& answer) {
  return answer.status == 429 ||
         (answer.status == 400 &&
          answer.body.value("__type", Json()).dump().contains("Throttling"));
}

}  // namespace

Answer Exchange(HttpCall call) {
  constexpr int kAttempts = 4;
  const bool writes = call.has_effects;
  call.timeout_seconds = writes ? 120 : 20;
  for (int attempt = 1;; ++attempt) {
    Answer answer = AnswerOf(Fetch(call));
    const bool is_fault = answer.status >= 500 || answer.status == 408;
    if (!is_fault && !IsThrottled(answer)) return answer;
    if ((is_fault && writes) || attempt == kAttempts) {
      throw Error(is_fault && writes ? ErrorKind::kCommitUnknown : ErrorKind::kUnavailable,
                  "{} answers with the status {}: {}", call.url, answer.status,
                  answer.body.dump().substr(0, 300));
    }
    SleepUnlessStopped(call.stop,
                       std::chrono::milliseconds((25 + RandomPositive() % 25) << attempt));
  }
}

}  // namespace tarn::federation
