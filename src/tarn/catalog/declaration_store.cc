#include "tarn/catalog/declaration_store.h"

namespace tarn {

std::map<std::string, std::string> DeclarationStore::Templates() const {
  std::map<std::string, std::string> templates;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_templates"))
    templates[row[0].as<std::string>()] = row[1].as<std::string>();
  return templates;
}

void DeclarationStore::SetTemplate(const std::string& name, const std::string& spec) const {
  actor_.caller.RequireAdministrator("change templates");
  actor_.Do(actor_.Entry(spec.empty() ? "delete-template" : "set-template", {}, name), [&] {
    if (spec.empty()) {
      actor_.database().Run("DELETE FROM tarn_templates WHERE name = ?", {name});
    } else {
      actor_.database().Run(
          "INSERT INTO tarn_templates VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET spec = ?2",
          {name, spec});
    }
  });
}

std::map<ResourceKey, std::string> DeclarationStore::Applied() const {
  std::map<ResourceKey, std::string> applied;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_applied"))
    applied[{row[0].as<std::string>(), row[1].as<std::string>()}] = row[2].as<std::string>();
  return applied;
}

void DeclarationStore::SetApplied(const ResourceKey& key, const std::string& spec) const {
  if (spec.empty()) {
    actor_.database().Write("DELETE FROM tarn_applied WHERE kind = ? AND name = ?",
                            {key.first, key.second});
  } else {
    actor_.database().Write(
        "INSERT INTO tarn_applied VALUES (?1, ?2, ?3) ON CONFLICT (kind, name) DO UPDATE SET "
        "spec = ?3",
        {key.first, key.second, spec});
  }
}

std::vector<SetMember> DeclarationStore::Members() const {
  std::vector<SetMember> members;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_sets ORDER BY 1, 2, 3"))
    members.push_back({row[0].as<std::string>(),
                       {row[1].as<std::string>(), row[2].as<std::string>()},
                       row[3] != 0});
  return members;
}

void DeclarationStore::PutMember(const SetMember& member) const {
  actor_.database().Write(
      "INSERT INTO tarn_sets VALUES (?1, ?2, ?3, ?4) ON CONFLICT (set_name, kind, name) DO UPDATE "
      "SET created = ?4",
      {member.set, member.key.first, member.key.second, int{member.is_created}});
}

void DeclarationStore::RemoveMember(const SetMember& member) const {
  actor_.database().Write("DELETE FROM tarn_sets WHERE set_name = ? AND kind = ? AND name = ?",
                          {member.set, member.key.first, member.key.second});
}

}  // namespace tarn
