// Checks the tokens of an OpenID Connect provider against the keys that it publishes. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tarn/base/clock.h"

namespace tarn {

struct OidcSettings {
  std::string issuer;  // Empty for none.
  std::string audience;
  std::string roles_claim;  // Dots lead into nested objects. Empty if tokens give no roles.
};

struct OidcIdentity {
  std::string subject;
  std::vector<std::string> roles;
};

class OidcVerifier {
 public:
  // Contacts the provider only when a token comes.
  explicit OidcVerifier(OidcSettings settings);

  // Throws kUnauthenticated with the reason, or kUnavailable if the keys cannot be had.
  OidcIdentity Verify(const std::string& token);

 private:
  struct Key {
    bool is_rsa = false;
    std::string pem;
  };

  Key KeyFor(const std::string& id);
  std::map<std::string, Key> FetchKeys() const;

  OidcSettings settings_;
  std::mutex mutex_;
  std::map<std::string, Key> keys_;
  std::optional<Stopwatch> since_attempt_;
  std::optional<Stopwatch> since_success_;
};

}  // namespace tarn
