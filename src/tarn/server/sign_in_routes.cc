// OAuth2: client credentials, and the token exchange by which Iceberg Java renews a token.
#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/server/route.h"

namespace tarn::server {
namespace {

Reply OAuthError(int status, const char* code, const char* description) {
  return HttpResponse{status, Dump({{"error", code}, {"error_description", description}})};
}

Reply IssueToken(Call& call) {
  constexpr std::string_view kExchange = "urn:ietf:params:oauth:grant-type:token-exchange";
  auto form = ParseQuery(call.Text(64 * kKiB));
  if (const std::string header = call.http.Header("authorization");
      EqualsIgnoreCase(header.substr(0, 6), "basic ")) {
    const std::string pair = FromBase64(header.substr(6)).value_or("");
    form["client_id"] = PercentDecode(pair.substr(0, pair.find(':')));
    form["client_secret"] = PercentDecode(pair.substr(pair.find(':') + 1));
  }
  const bool has_secret = form.contains("client_secret");
  if (form["grant_type"] != "client_credentials" && form["grant_type"] != kExchange)
    return OAuthError(400, "unsupported_grant_type", "grant_type must be client_credentials");
  const SignIn& sign_in = call.services.sign_in;
  try {
    return Json{
        {"access_token", form["grant_type"] == kExchange && !has_secret
                             ? sign_in.Renew(form["subject_token"])
                             : sign_in.WithSecret(form["client_id"], form["client_secret"])},
        {"token_type", "bearer"},
        {"issued_token_type", "urn:ietf:params:oauth:token-type:access_token"},
        {"expires_in", sign_in.token_seconds()}};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnauthenticated) throw;
    return OAuthError(401, "invalid_client", error.what());
  }
}

}  // namespace

Routes SignInRoutes() {
  return {{"POST", "/iceberg/v1/oauth/tokens", "Exchange a principal's secret for a token",
           Rule::Public(), 200, IssueToken}};
}

}  // namespace tarn::server
