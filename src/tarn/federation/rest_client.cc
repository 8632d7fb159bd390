#include "tarn/federation/rest_client.h"

#include "tarn/base/text.h"
#include "tarn/iceberg/metadata_json.h"
#include "tarn/storage/s3_delegation.h"

namespace tarn::federation {

Error Refusal(const Answer& answer) {
  const Json error = answer.body.value("error", Json());
  const Json message = error.is_object() ? error.value("message", Json())
                                         : answer.body.value("error_description",
                                                             answer.body.value("message", error));
  const auto refusal = [&](ErrorKind kind) {
    return Error(kind, "{} (status {})",
                 message.is_string() ? message.get<std::string>() : "it refuses", answer.status);
  };
  switch (answer.status) {
    // Not kUnauthenticated, which would tell Tarn's own caller to sign in again.
    case 401:
    case 403:
    case 419:
      return refusal(ErrorKind::kDenied)
          .Hint("check the credentials that it is attached with, and their privileges there");
    case 404: return refusal(ErrorKind::kNotFound);
    case 405:
    case 406: return refusal(ErrorKind::kUnsupported);
    case 409:
      return refusal(error.is_object() && error.value("type", Json()) == "AlreadyExistsException"
                         ? ErrorKind::kAlreadyExists
                         : ErrorKind::kConflict);
    default: return refusal(ErrorKind::kInvalidInput);
  }
}

std::string RestClient::Token(const std::stop_token& stop) {
  if (!spec_.credential) return spec_.token ? spec_.token->Resolve() : "";
  if (const std::scoped_lock lock(mutex_); token_age_.Seconds() < token_seconds_ * 0.8)
    return token_;
  const std::string credential = spec_.credential->Resolve();
  const size_t colon = credential.find(':');
  std::string form = fmt::format("grant_type=client_credentials&scope={}&client_secret={}",
                                 PercentEncode(spec_.scope.empty() ? "catalog" : spec_.scope),
                                 PercentEncode(credential.substr(colon + 1)));
  if (colon != std::string::npos)
    form += "&client_id=" + PercentEncode(credential.substr(0, colon));
  const Answer answer =
      Exchange({.method = "POST",
                .url = spec_.oauth_uri.empty() ? spec_.uri + "/v1/oauth/tokens" : spec_.oauth_uri,
                .body = form,
                .ca_file = spec_.ca_file,
                .stop = stop});
  if (!answer.is_ok())
    throw Error(ErrorKind::kDenied, "cannot sign in: {}", Refusal(answer).what())
        .Hint("check its credential, which is CLIENT_ID:SECRET, its scope and its OAuth URI");
  const std::scoped_lock lock(mutex_);
  Understanding([&] {
    token_ = answer.body.at("access_token");
    token_seconds_ = iceberg::Optional<double>(answer.body, "expires_in").value_or(3600);
  });
  token_age_ = {};
  return token_;
}

Answer RestClient::SendTo(const std::string& method, const std::string& url, const Json& body,
                          const std::stop_token& stop) {
  for (bool is_first = true;; is_first = false) {
    HttpCall call{.method = method,
                  .url = url,
                  .body = body.is_null() ? "" : body.dump(),
                  .ca_file = spec_.ca_file,
                  .stop = stop,
                  .has_effects = method != "GET"};
    if (!spec_.signing_name.empty()) {
      call.headers = SignForAws(*own_, spec_.signing_name,
                                spec_.region.empty() ? own_->region() : spec_.region,
                                {.method = method, .uri = url, .body = call.body});
    } else if (const std::string token = Token(stop); !token.empty()) {
      call.headers.push_back("Authorization: Bearer " + token);
    }
    call.headers.emplace_back("Content-Type: application/json");
    call.headers.emplace_back("X-Iceberg-Access-Delegation: vended-credentials");
    Answer answer = Exchange(call);
    if (!is_first || !spec_.credential || (answer.status != 401 && answer.status != 419))
      return answer;
    const std::scoped_lock lock(mutex_);
    token_seconds_ = 0;
  }
}

Properties RestClient::Configuration(const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); configuration_) return *configuration_;
  const std::string url = spec_.uri + "/v1/config";
  const Answer answer = SendTo(
      "GET", spec_.warehouse.empty() ? url : url + "?warehouse=" + PercentEncode(spec_.warehouse),
      nullptr, stop);
  if (answer.status == 404 ||
      (answer.is_ok() && !answer.body.contains("defaults") && !answer.body.contains("overrides")))
    throw Error(ErrorKind::kUnavailable, "{} gives no configuration of an Iceberg REST catalog",
                url)
        .Hint("give the URI that engines use, without /v1, and check its warehouse");
  if (!answer.is_ok()) throw Refusal(answer);
  Properties all = iceberg::ParseProperties(iceberg::Items(answer.body, "overrides"));
  all.merge(iceberg::ParseProperties(iceberg::Items(answer.body, "defaults")));
  const std::scoped_lock lock(mutex_);
  configuration_ = all;
  return all;
}

std::string RestClient::Encoded(const std::string& space) {
  std::vector<std::string> levels = Split(space, '.');
  for (std::string& level : levels) level = PercentEncode(level);
  return Join(levels, GetText(Configuration(), "namespace-separator", "%1F"));
}

// An override of the URI is not followed, since Tarn contacts only what it was given.
Answer RestClient::Send(const std::string& method, const std::string& path, const Json& body,
                        const std::stop_token& stop) {
  const std::string prefix = GetText(Configuration(stop), "prefix", "");
  return SendTo(method,
                fmt::format("{}/v1{}{}{}", spec_.uri, prefix.empty() ? "" : "/", prefix, path),
                body, stop);
}

}  // namespace tarn::federation
