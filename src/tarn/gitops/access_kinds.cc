// Roles and grants.
#include "tarn/base/text.h"
#include "tarn/gitops/kinds.h"

namespace tarn::gitops {
namespace {

std::set<std::string> MembersOf(std::span<const Principal> principals, const std::string& role) {
  std::set<std::string> members;
  for (const Principal& principal : principals) {
    if (std::ranges::contains(principal.roles, role)) members.insert(principal.name);
  }
  return members;
}

// What has to come and go for `stored` to become `wanted`, each with whether it comes.
std::vector<std::pair<std::string, bool>> Turnover(const std::set<std::string>& stored,
                                                   const std::set<std::string>& wanted) {
  std::vector<std::pair<std::string, bool>> changes;
  for (const std::string& each : wanted) {
    if (!stored.contains(each)) changes.emplace_back(each, true);
  }
  for (const std::string& each : stored) {
    if (!wanted.contains(each)) changes.emplace_back(each, false);
  }
  return changes;
}

Step PlanRole(Scene& scene, const Resource& resource, Problems& problems) {
  const Form form(resource.spec, resource.path, problems, {"Members"});
  const std::string& role = resource.name;
  problems.Try("Name", [&] { CheckAccessName("role", role); });
  std::vector<std::pair<std::string, bool>> changes;
  if (form.json().contains("Members")) {
    const std::vector<Principal> principals = scene.catalog.access().Principals();
    const std::vector<std::string> wanted = form.Texts("Members");
    for (const std::string& member : wanted) {
      if (!std::ranges::contains(principals, member, &Principal::name))
        form.Fail("Members",
                  fmt::format("there is no principal {0}; `tarn principal create {0}` makes one",
                              member));
    }
    changes = Turnover(MembersOf(principals, role), {wanted.begin(), wanted.end()});
  }
  std::vector<Difference> differences;
  differences.reserve(changes.size());
  for (const auto& [member, comes] : changes)
    differences.push_back({(comes ? "add member " : "remove member ") + member});
  const bool is_new = !scene.roles.contains(role);
  Step step = Step::Update(std::move(differences), [&scene, role, is_new, changes] {
    scene.catalog.Atomically([&] {
      if (is_new) scene.catalog.access().CreateRole(role);
      for (const auto& [member, comes] : changes)
        scene.catalog.access().SetMember(role, member, comes);
    });
  });
  if (is_new) step.action = Step::kCreate;
  return step;
}

Step PruneRole(Scene& scene, const std::string& role) {
  if (!scene.roles.contains(role)) return Step::Release("it is gone already");
  const auto is_granted = [&](const auto& entry) {
    return entry.first.first == kind::kGrant && GrantTarget::Parse(entry.first.second).role == role;
  };
  const auto outlives = [&](const Grant& grant) {
    return !scene.deleted.contains({kind::kGrant, GrantTarget{role, grant.on}.Key()});
  };
  if (std::ranges::any_of(scene.declared, is_granted) ||
      std::ranges::any_of(scene.roles[role], outlives))
    return Step::Release("it has other grants, and stays");
  return {Step::kDelete, {}, [&scene, role] { scene.catalog.access().DeleteRole(role); }};
}

Exported ListRoles(Scene& scene) {
  const std::vector<Principal> principals = scene.catalog.access().Principals();
  Exported all;
  for (const auto& [role, grants] : scene.roles)
    all.emplace_back(role, nlohmann::json{{"Members", MembersOf(principals, role)}});
  return all;
}

Step SetPrivileges(Scene& scene, const GrantTarget& target, const std::set<std::string>& wanted) {
  std::set<std::string> stored;
  for (const auto role = scene.roles.find(target.role);
       const Grant& grant : role != scene.roles.end() ? role->second : std::vector<Grant>()) {
    if (grant.on.Covers(target.on) && target.on.Covers(grant.on))
      stored.insert(ToString(grant.privilege));
  }
  const auto changes = Turnover(stored, wanted);
  std::vector<Difference> differences;
  differences.reserve(changes.size());
  for (const auto& [privilege, comes] : changes)
    differences.push_back({(comes ? "grant " : "revoke ") + privilege});
  Step step = Step::Update(std::move(differences), [&scene, target, changes] {
    scene.catalog.Atomically([&] {
      for (const auto& [privilege, comes] : changes)
        scene.catalog.access().SetGrants(target.role, std::array{ParsePrivilege(privilege)},
                                         target.on, comes);
    });
  });
  if (stored.empty() && !wanted.empty()) step.action = Step::kCreate;
  step.on = target.on;
  return step;
}

bool WillExist(const Scene& scene, const Securable& on) {
  if (on.space.empty() || scene.catalog.attachments().Of(on.space) ||
      scene.declared.contains({kind::kCatalog, Split(on.space, '.')[0]}))
    return true;
  if (!on.name.empty())
    return scene.declared.contains(
               {kind::kTable, Lower(TableName{on.space, on.name}.ToQuoted())}) ||
           scene.catalog.names().Find({on.space, on.name});
  return scene.catalog.names().FindNamespace(on.space) ||
         std::ranges::any_of(scene.declared, [&](const auto& entry) {
           return entry.first.first == kind::kNamespace &&
                  on.Covers(Securable::Namespace(entry.second.name));
         });
}

Step PlanGrant(Scene& scene, const Resource& resource, Problems& problems) {
  const GrantTarget target = GrantTarget::Parse(resource.name);
  scene.catalog.caller().Require(Privilege::kManage, target.on);
  if (!scene.roles.contains(target.role) && !scene.declared.contains({kind::kRole, target.role}))
    problems.Add("Spec.Role",
                 fmt::format("there is no role {}; declare it with a Role document", target.role));
  if (!WillExist(scene, target.on))
    problems.Add(target.on.name.empty() ? "Spec.Namespace" : "Spec.Table",
                 target.on.ToString() + " neither exists nor is declared");
  return SetPrivileges(scene, target, resource.spec["Privileges"]);
}

Step PruneGrant(Scene& scene, const std::string& name) {
  Step step = SetPrivileges(scene, GrantTarget::Parse(name), {});
  if (step.action == Step::kKeep) return Step::Release("it is gone already");
  step.action = Step::kDelete;
  return step;
}

Exported ListGrants(Scene& scene) {
  std::map<std::string, nlohmann::json> all;
  for (const auto& [role, grants] : scene.roles) {
    for (const auto& [privilege, on] : grants) {
      // Another engine may have dropped the table, and left its grants.
      if (!WillExist(scene, on)) continue;
      nlohmann::json& spec = all[GrantTarget{role, on}.ToString()];
      spec["Role"] = role;
      spec["Privileges"].push_back(ToString(privilege));
      if (on.space.empty()) spec["Warehouse"] = true;
      if (!on.space.empty() && on.name.empty()) spec["Namespace"] = on.space;
      if (!on.name.empty()) spec["Table"] = TableName{on.space, on.name}.ToQuoted();
    }
  }
  return {all.begin(), all.end()};
}

}  // namespace

Kind RoleKind() { return {kind::kRole, true, PlanRole, PruneRole, ListRoles}; }

Kind GrantKind() { return {kind::kGrant, false, PlanGrant, PruneGrant, ListGrants}; }

}  // namespace tarn::gitops
