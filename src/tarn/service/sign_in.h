// From secrets and tokens to callers. Thread-safe.
#pragma once

#include <optional>
#include <string>

#include "tarn/catalog/catalog.h"
#include "tarn/service/oidc.h"

namespace tarn {

struct SignInSettings {
  bool is_open = false;  // Everybody is an administrator.
  int token_seconds = 3600;
  OidcSettings oidc;
};

class SignIn {
 public:
  SignIn(Catalog catalog, const SignInSettings& settings)
      : catalog_(std::move(catalog)), settings_(settings), oidc_(settings.oidc) {}

  int token_seconds() const { return settings_.token_seconds; }

  // Each throws kUnauthenticated. The first two return a new token.
  std::string WithSecret(const std::string& principal, const std::string& secret) const;
  std::string Renew(const std::string& token) const;
  Caller Identify(const std::string& token);

 private:
  Catalog catalog_;
  SignInSettings settings_;
  OidcVerifier oidc_;
};

// Gives a warehouse that has no administrator the principal and role `admin`, and writes
// `admin:SECRET` to `file`, which only its owner can read. False if there was no need.
bool EnsureAdministrator(const Catalog& catalog, const std::string& file);

}  // namespace tarn
