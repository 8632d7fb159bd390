// Templates, what `apply` was last told, and which named sets hold what. Specs are stored as given.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

// A kind of declared thing, and its name.
using ResourceKey = std::pair<std::string, std::string>;

struct SetMember {
  std::string set;
  ResourceKey key;
  bool is_created = false;  // By the set, and not only found there.
};

class DeclarationStore {
 public:
  explicit DeclarationStore(const Actor& actor) : actor_(actor) {}

  std::map<std::string, std::string> Templates() const;
  // An empty spec deletes it. Needs an administrator.
  void SetTemplate(const std::string& name, const std::string& spec) const;

  // The rest checks no privilege.
  std::map<ResourceKey, std::string> Applied() const;
  // An empty spec forgets it.
  void SetApplied(const ResourceKey& key, const std::string& spec) const;

  std::vector<SetMember> Members() const;
  void PutMember(const SetMember& member) const;
  void RemoveMember(const SetMember& member) const;

 private:
  const Actor& actor_;
};

}  // namespace tarn
