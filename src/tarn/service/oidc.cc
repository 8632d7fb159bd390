#include "tarn/service/oidc.h"

#include <jwt-cpp/traits/nlohmann-json/defaults.h>

#include "tarn/base/error.h"
#include "tarn/base/http_client.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn {
namespace {

using iceberg::Json;

// A key that the provider withdraws is honoured for this long at most.
constexpr double kKeySeconds = 300;
// Tokens with made-up key ids must not flood the provider.
constexpr double kPauseSeconds = 2;
constexpr size_t kClockSkewSeconds = 30;

Error Rejected(std::string_view reason) {
  return {ErrorKind::kUnauthenticated, "the token is not valid: {}", reason};
}

void RequireTls(const std::string& url) {
  if (!url.starts_with("https://") && !(url.starts_with("http://") && IsLoopback(HostOf(url))))
    throw Invalid("the OIDC provider's address {} does not start with https://", url);
}

Json FetchJson(const std::string& url) {
  RequireTls(url);
  const HttpReply reply = Fetch({.url = url, .timeout_seconds = 10});
  if (reply.status != 200) throw Invalid("{} answers with the status {}", url, reply.status);
  return iceberg::ParseJson(reply.body);
}

std::vector<std::string> RolesIn(Json claims, const std::string& claim) {
  for (const std::string& step : claims.contains(claim) ? std::vector{claim} : Split(claim, '.'))
    claims = claims.is_object() ? claims.value(step, Json()) : Json();
  std::vector<std::string> roles;
  for (const Json& role : claims) {
    if (role.is_string()) roles.push_back(role);
  }
  return roles;
}

}  // namespace

OidcVerifier::OidcVerifier(OidcSettings settings) : settings_(std::move(settings)) {
  if (!settings_.issuer.empty()) RequireTls(settings_.issuer);
}

std::map<std::string, OidcVerifier::Key> OidcVerifier::FetchKeys() const {
  const std::string& issuer = settings_.issuer;
  const Json provider =
      FetchJson(issuer + (issuer.ends_with('/') ? "" : "/") + ".well-known/openid-configuration");
  std::map<std::string, Key> keys;
  for (const Json published = FetchJson(provider.at("jwks_uri"));
       const Json& key : published.at("keys")) {
    const auto text = [&](const char* member) { return key.value(member, ""); };
    if (key.value("use", "sig") != "sig") continue;
    if (text("kty") == "RSA") {
      keys[text("kid")] = {
          true, jwt::helper::create_public_key_from_rsa_components(text("n"), text("e"))};
    } else if (text("kty") == "EC" && text("crv").starts_with("P-")) {
      keys[text("kid")] = {false, jwt::helper::create_public_key_from_ec_components(
                                      text("crv"), text("x"), text("y"))};
    }
  }
  return keys;
}

OidcVerifier::Key OidcVerifier::KeyFor(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto are_fresh = [&] { return since_success_ && since_success_->Seconds() < kKeySeconds; };
  std::string failure = "the last attempt failed";
  if ((!are_fresh() || !keys_.contains(id)) &&
      (!since_attempt_ || since_attempt_->Seconds() > kPauseSeconds)) {
    try {
      keys_ = FetchKeys();
      since_success_ = Stopwatch();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    since_attempt_ = Stopwatch();
  }
  if (!are_fresh())
    throw Error(ErrorKind::kUnavailable, "cannot get the keys of {}: {}", settings_.issuer,
                failure);
  if (!keys_.contains(id)) throw Rejected("its provider does not publish its key");
  return keys_[id];
}

OidcIdentity OidcVerifier::Verify(const std::string& token) {
  if (settings_.issuer.empty()) throw Rejected("this server knows no OIDC provider");
  try {
    const auto decoded = jwt::decode(token);
    const Key key = KeyFor(decoded.has_key_id() ? decoded.get_key_id() : "");
    auto verifier = jwt::verify()
                        .with_issuer(settings_.issuer)
                        .with_audience(settings_.audience)
                        .leeway(kClockSkewSeconds);
    // The key decides which algorithms count, and never the token.
    namespace algorithm = jwt::algorithm;
    const std::string name = decoded.get_algorithm();
    if (key.is_rsa) {
      verifier.allow_algorithm(algorithm::rs256(key.pem))
          .allow_algorithm(algorithm::rs384(key.pem))
          .allow_algorithm(algorithm::rs512(key.pem))
          .allow_algorithm(algorithm::ps256(key.pem));
    } else if (name == "ES384") {
      verifier.allow_algorithm(algorithm::es384(key.pem));
    } else {
      verifier.allow_algorithm(algorithm::es256(key.pem));
    }
    verifier.verify(decoded);
    if (!decoded.has_expires_at() || !decoded.has_subject())
      throw Rejected("it needs the claims exp and sub");
    if (settings_.roles_claim.empty()) return {decoded.get_subject()};
    return {decoded.get_subject(), RolesIn(decoded.get_payload_json(), settings_.roles_claim)};
  } catch (const Error&) {
    throw;
  } catch (const std::system_error& error) {
    throw Rejected(error.code().message());
  } catch (const std::exception&) {
    throw Rejected("it is malformed");
  }
}

}  // namespace tarn
