#include "tarn/table/access.h"

#include <algorithm>

#include <pwd.h>
#include <unistd.h>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

constexpr std::string_view kWords[] = {"SELECT", "INSERT", "MODIFY", "MANAGE"};

Error Denied(const Caller& caller, std::string_view lack, const Securable& on) {
  return Error(ErrorKind::kDenied, "{} has no {} on {}", caller.name, lack, on.ToString())
      .Hint("someone who manages it can GRANT that to one of your roles");
}

}  // namespace

std::string ToString(Privilege privilege) {
  return std::string(kWords[static_cast<size_t>(privilege)]);
}

Privilege ParsePrivilege(std::string_view word) {
  const auto* found = std::ranges::find(kWords, Upper(word));
  if (found == std::end(kWords))
    throw Invalid("there is no privilege {}", word).Hint("use SELECT, INSERT, MODIFY or MANAGE");
  return static_cast<Privilege>(found - kWords);
}

bool Securable::Covers(const Securable& other) const {
  if (!name.empty())
    return EqualsIgnoreCase(space, other.space) && EqualsIgnoreCase(name, other.name);
  return space.empty() || Lower(other.space + ".").starts_with(Lower(space + "."));
}

std::string Securable::ToString() const {
  if (!name.empty()) return space + "." + name;
  return space.empty() ? "the warehouse" : "namespace " + space;
}

Caller Caller::Local() {
  const passwd* user = getpwuid(geteuid());
  return Administrator("local:" + (user != nullptr ? user->pw_name : std::to_string(geteuid())),
                       false);
}

Caller Caller::Administrator(std::string name, bool is_remote) {
  return {.name = std::move(name), .grants = {{Privilege::kManage}}, .is_remote = is_remote};
}

bool Caller::Has(Privilege privilege, const Securable& on) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) {
    return (grant.privilege == privilege ||
            (grant.privilege >= Privilege::kModify && grant.privilege > privilege)) &&
           grant.on.Covers(on);
  });
}

bool Caller::HasAny(const Securable& on) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) { return grant.on.Covers(on); });
}

bool Caller::Sees(const Securable& on) const {
  return HasAny(on) ||
         std::ranges::any_of(grants, [&](const Grant& grant) { return on.Covers(grant.on); });
}

void Caller::Require(Privilege privilege, const Securable& on) const {
  if (!Has(privilege, on)) throw Denied(*this, ToString(privilege) + " privilege", on);
}

void Caller::RequireAny(const Securable& on) const {
  if (!HasAny(on)) throw Denied(*this, "privilege", on);
}

void Caller::RequireSight(const Securable& on) const {
  if (!Sees(on)) throw Denied(*this, "privilege", on);
}

void Caller::RequireAdministrator(std::string_view to) const {
  if (is_administrator()) return;
  throw Error(ErrorKind::kDenied, "{} may not {}", name, to)
      .Hint("that takes MANAGE on the warehouse");
}

}  // namespace tarn
