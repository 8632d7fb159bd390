// Principals, their secrets and tokens, roles and grants. Secrets and tokens are stored as hashes.
// Nothing is cached, so a change by any process applies to the next request.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

// The start of the name of a principal who signs in with an OIDC provider, and has no secret.
inline constexpr std::string_view kOidcPrefix = "oidc:";

struct Principal {
  std::string name;
  std::vector<std::string> roles;
};

struct Role {
  std::string name;
  std::vector<Grant> grants;
};

// `kind` is "principal" or "role".
void CheckAccessName(std::string_view kind, const std::string& name);

class AccessStore {
 public:
  explicit AccessStore(const Actor& actor) : actor_(actor) {}

  // These need MANAGE on the warehouse. The first two return the new secret.
  std::string CreatePrincipal(const Principal& principal) const;
  std::string RotateSecret(const std::string& principal) const;
  void DeletePrincipal(const std::string& principal) const;
  std::vector<Principal> Principals() const;
  void CreateRole(const std::string& role) const;
  void DeleteRole(const std::string& role) const;
  void SetMember(const std::string& role, const std::string& principal, bool is_member) const;

  // Grants or revokes. Needs MANAGE on the object.
  void SetGrants(const std::string& role, std::span<const Privilege> privileges,
                 const Securable& on, bool is_granted) const;
  // Every role, with the grants that the caller holds or manages.
  std::vector<Role> Roles() const;

  // The rest signs callers in, and so checks no privilege.
  bool IsSecretOf(const std::string& principal, const std::string& secret) const;
  std::string IssueToken(const std::string& principal, int64_t lifetime_ms) const;
  // Nothing for a token that is unknown or has expired.
  std::optional<std::string> HolderOf(const std::string& token) const;
  // Those of `more_roles` that do not exist are left out.
  Caller CallerFor(const std::string& principal,
                   std::span<const std::string> more_roles = {}) const;

 private:
  // `kind` is "principal" or "role".
  bool Exists(std::string_view kind, const std::string& name) const;
  void Require(std::string_view kind, const std::string& name) const;
  void RequireNew(std::string_view kind, const std::string& name) const;
  void Administer(const char* action, const std::string& detail,
                  const std::function<void()>& change) const;
  std::vector<Grant> GrantsOf(const std::string& role) const;
  std::vector<std::string> Column(std::string_view sql, const Values& parameters = {}) const;
  Securable Stored(const Securable& on) const;

  const Actor& actor_;
};

}  // namespace tarn
