#include "tarn/catalog/access_store.h"

#include <algorithm>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/catalog/attachments.h"

namespace tarn {
namespace {

constexpr std::string_view kRolesOf =
    "SELECT role FROM tarn_members WHERE principal = ? ORDER BY role";

}  // namespace

void CheckAccessName(std::string_view kind, const std::string& name) {
  const bool is_plain = std::ranges::all_of(name, [](char c) {
    return IsLetter(c) || IsDigit(c) || std::string_view("_-.@").contains(c);
  });
  if (is_plain && !name.empty() && name.size() <= 128 && name[0] != '.') return;
  throw Invalid("\"{}\" cannot name a {}", name, kind)
      .Hint("use up to 128 letters, digits and the signs _ - . @");
}

std::vector<std::string> AccessStore::Column(std::string_view sql, const Values& parameters) const {
  std::vector<std::string> texts;
  for (const Values& row : actor_.database().Run(sql, parameters))
    texts.push_back(row[0].as<std::string>());
  return texts;
}

bool AccessStore::Exists(std::string_view kind, const std::string& name) const {
  return !Column(fmt::format("SELECT name FROM tarn_{}s WHERE name = ?", kind), {name}).empty();
}

void AccessStore::Require(std::string_view kind, const std::string& name) const {
  if (!Exists(kind, name))
    throw NotFound("{} {} does not exist", kind, name)
        .Hint("`tarn {} list` shows those that do", kind);
}

void AccessStore::RequireNew(std::string_view kind, const std::string& name) const {
  if (Exists(kind, name))
    throw Error(ErrorKind::kAlreadyExists, "{} {} already exists", kind, name);
}

void AccessStore::Administer(const char* action, const std::string& detail,
                             const std::function<void()>& change) const {
  actor_.caller.RequireAdministrator("change principals and roles");
  actor_.Do(actor_.Entry(action, {}, detail), change);
}

std::string AccessStore::CreatePrincipal(const Principal& principal) const {
  const bool is_oidc = principal.name.starts_with(kOidcPrefix) && principal.name != kOidcPrefix &&
                       !principal.name.contains('\0');
  std::string secret = is_oidc ? "" : NewSecret();
  const std::string roles =
      principal.roles.empty() ? "" : " with the roles " + Join(principal.roles, ", ");
  Administer("create-principal", principal.name + roles, [&] {
    if (!is_oidc) CheckAccessName("principal", principal.name);
    RequireNew("principal", principal.name);
    actor_.database().Run("INSERT INTO tarn_principals VALUES (?, ?)",
                          {principal.name, is_oidc ? Value() : Sha256(secret)});
    for (const std::string& role : principal.roles) {
      Require("role", role);
      actor_.database().Run("INSERT INTO tarn_members VALUES (?, ?) ON CONFLICT DO NOTHING",
                            {principal.name, role});
    }
  });
  return secret;
}

std::string AccessStore::RotateSecret(const std::string& principal) const {
  std::string secret = NewSecret();
  Administer("rotate-secret", principal, [&] {
    Require("principal", principal);
    if (principal.starts_with(kOidcPrefix))
      throw Invalid("{} signs in with an OIDC provider, and has no secret", principal);
    actor_.database().Run("UPDATE tarn_principals SET secret_hash = ? WHERE name = ?",
                          {Sha256(secret), principal});
    actor_.database().Run("DELETE FROM tarn_tokens WHERE principal = ?", {principal});
  });
  return secret;
}

void AccessStore::DeletePrincipal(const std::string& principal) const {
  Administer("delete-principal", principal, [&] {
    Require("principal", principal);
    actor_.database().Run("DELETE FROM tarn_principals WHERE name = ?", {principal});
  });
}

std::vector<Principal> AccessStore::Principals() const {
  actor_.caller.RequireAdministrator("list principals");
  std::vector<Principal> principals;
  for (const std::string& name : Column("SELECT name FROM tarn_principals ORDER BY name"))
    principals.push_back({name, Column(kRolesOf, {name})});
  return principals;
}

void AccessStore::CreateRole(const std::string& role) const {
  Administer("create-role", role, [&] {
    CheckAccessName("role", role);
    RequireNew("role", role);
    actor_.database().Run("INSERT INTO tarn_roles VALUES (?)", {role});
  });
}

void AccessStore::DeleteRole(const std::string& role) const {
  Administer("delete-role", role, [&] {
    Require("role", role);
    actor_.database().Run("DELETE FROM tarn_roles WHERE name = ?", {role});
  });
}

void AccessStore::SetMember(const std::string& role, const std::string& principal,
                            bool is_member) const {
  Administer(is_member ? "assign-role" : "unassign-role",
             fmt::format("role {}, principal {}", role, principal), [&] {
               Require("role", role);
               Require("principal", principal);
               actor_.database().Run(
                   is_member ? "INSERT INTO tarn_members VALUES (?, ?) ON CONFLICT DO NOTHING"
                             : "DELETE FROM tarn_members WHERE principal = ? AND role = ?",
                   {principal, role});
             });
}

Securable AccessStore::Stored(const Securable& on) const {
  if (on.space.empty() && on.name.empty()) return on;
  // Without asking, so that a grant can be revoked while its catalog is out of reach.
  if (Attachments(actor_).Of(on.space)) return on;
  if (on.name.empty()) return Securable::Namespace(actor_.pointers().RequireNamespace(on.space));
  const auto pointer = actor_.pointers().Find({on.space, on.name});
  if (!pointer) throw NotFound("table {} does not exist", on.ToString());
  return pointer->name;
}

void AccessStore::SetGrants(const std::string& role, std::span<const Privilege> privileges,
                            const Securable& on, bool is_granted) const {
  actor_.caller.Require(Privilege::kManage, on);
  Database& database = actor_.database();
  database.Transact([&] {
    const Securable stored = Stored(on);
    Require("role", role);
    std::vector<std::string> words;
    for (const Privilege privilege : privileges) {
      database.Run(is_granted
                       ? "INSERT INTO tarn_grants VALUES (?3, ?4, ?1, ?2) ON CONFLICT DO NOTHING"
                       : "DELETE FROM tarn_grants WHERE role = ?3 AND privilege = ?4 AND " +
                             database.IsNamed("namespace", "name"),
                   {stored.space, stored.name, role, words.emplace_back(ToString(privilege))});
    }
    Audit(database, actor_.Entry(is_granted ? "grant" : "revoke", stored,
                                 fmt::format("{} {} role {}", Join(words, ", "),
                                             is_granted ? "to" : "from", role)));
  });
}

std::vector<Grant> AccessStore::GrantsOf(const std::string& role) const {
  std::vector<Grant> grants;
  Database& database = actor_.database();
  for (const Values& row :
       database.Run(fmt::format("SELECT privilege, namespace, name FROM tarn_grants WHERE role = ? "
                                "ORDER BY {}, {}, 1",
                                database.Folded("namespace"), database.Folded("name")),
                    {role})) {
    grants.push_back({ParsePrivilege(row[0].as<std::string>()),
                      TableName{row[1].as<std::string>(), row[2].as<std::string>()}});
  }
  return grants;
}

std::vector<Role> AccessStore::Roles() const {
  const Caller& caller = actor_.caller;
  std::vector<Role> roles;
  for (const std::string& name : Column("SELECT name FROM tarn_roles ORDER BY name")) {
    Role& role = roles.emplace_back(name, GrantsOf(name));
    if (std::ranges::contains(caller.roles, name)) continue;
    std::erase_if(role.grants,
                  [&](const Grant& grant) { return !caller.Has(Privilege::kManage, grant.on); });
  }
  return roles;
}

bool AccessStore::IsSecretOf(const std::string& principal, const std::string& secret) const {
  // The time that this takes can tell only of the hash, which leads to no secret.
  return !Column("SELECT name FROM tarn_principals WHERE name = ? AND secret_hash = ?",
                 {principal, Sha256(secret)})
              .empty();
}

std::string AccessStore::IssueToken(const std::string& principal, int64_t lifetime_ms) const {
  std::string token = NewSecret();
  const int64_t now = actor_.NowMs();
  actor_.database().Transact([&] {
    actor_.database().Run("DELETE FROM tarn_tokens WHERE expires_ms <= ?", {now});
    actor_.database().Run("INSERT INTO tarn_tokens VALUES (?, ?, ?)",
                          {Sha256(token), principal, now + lifetime_ms});
  });
  return token;
}

std::optional<std::string> AccessStore::HolderOf(const std::string& token) const {
  const auto rows = actor_.database().Run(
      "SELECT principal, expires_ms FROM tarn_tokens WHERE hash = ?", {Sha256(token)});
  if (rows.empty() || rows[0][1].as<int64_t>() <= actor_.NowMs()) return std::nullopt;
  return rows[0][0].as<std::string>();
}

Caller AccessStore::CallerFor(const std::string& principal,
                              std::span<const std::string> more_roles) const {
  Caller caller{.name = principal, .roles = Column(kRolesOf, {principal})};
  for (const std::string& role : more_roles) {
    if (!std::ranges::contains(caller.roles, role) && Exists("role", role))
      caller.roles.push_back(role);
  }
  for (const std::string& role : caller.roles)
    std::ranges::move(GrantsOf(role), std::back_inserter(caller.grants));
  return caller;
}

}  // namespace tarn
