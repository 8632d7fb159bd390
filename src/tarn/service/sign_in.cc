#include "tarn/service/sign_in.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"

namespace tarn {
namespace {

Error BadToken(std::string_view message) {
  return Error(ErrorKind::kUnauthenticated, "{}", message)
      .Hint("sign in with a principal's name and secret at /iceberg/v1/oauth/tokens");
}

std::string RequireHolder(const Catalog& catalog, const std::string& token) {
  if (auto holder = catalog.access().HolderOf(token)) return *std::move(holder);
  throw BadToken("the token is unknown, or has expired");
}

void WritePrivately(const std::string& file, const std::string& text) {
  unlink(file.c_str());
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const bool is_written = descriptor >= 0 &&
                          write(descriptor, text.data(), text.size()) == std::ssize(text) &&
                          fsync(descriptor) == 0;
  const int failure = errno;
  if (descriptor >= 0) close(descriptor);
  if (!is_written)
    throw Error(ErrorKind::kUnavailable, "cannot write {}: {}", file, std::strerror(failure));
}

}  // namespace

std::string SignIn::WithSecret(const std::string& principal, const std::string& secret) const {
  if (settings_.is_open) return NewSecret();
  std::string token;
  // A secret that is rotated meanwhile must not leave a token behind.
  const auto check = [&] {
    if (!catalog_.access().IsSecretOf(principal, secret))
      throw Error(ErrorKind::kUnauthenticated, "the name or the secret is wrong");
  };
  check();
  catalog_.Atomically([&] {
    check();
    token = catalog_.access().IssueToken(principal, token_seconds() * int64_t{1000});
  });
  return token;
}

std::string SignIn::Renew(const std::string& token) const {
  if (settings_.is_open) return token;
  std::string next;
  catalog_.Atomically([&] {
    next = catalog_.access().IssueToken(RequireHolder(catalog_, token),
                                        token_seconds() * int64_t{1000});
  });
  return next;
}

Caller SignIn::Identify(const std::string& token) {
  if (settings_.is_open) return Caller::Administrator("anonymous", /*is_remote=*/true);
  if (token.empty()) throw BadToken("the request has no bearer token");
  if (token.contains('.')) {
    const OidcIdentity identity = oidc_.Verify(token);
    return catalog_.access().CallerFor(std::string(kOidcPrefix) + identity.subject, identity.roles);
  }
  return catalog_.access().CallerFor(RequireHolder(catalog_, token));
}

bool EnsureAdministrator(const Catalog& catalog, const std::string& file) {
  const std::string name = "admin";
  const AccessStore access = catalog.access();
  bool is_needed = false;
  catalog.Atomically([&] {
    // Someone who has taken either name must not gain by it.
    is_needed =
        !std::ranges::contains(access.Roles(), name, &Role::name) &&
        std::ranges::none_of(access.Principals(), [&](const Principal& principal) {
          return principal.name == name || access.CallerFor(principal.name).is_administrator();
        });
    if (!is_needed) return;
    access.CreateRole(name);
    access.SetGrants(name, std::array{Privilege::kManage}, {}, true);
    WritePrivately(file, fmt::format("{}:{}\n", name, access.CreatePrincipal({name, {name}})));
  });
  return is_needed;
}

}  // namespace tarn
