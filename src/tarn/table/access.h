// Who is asking, and what they may do. Grants are inherited downward, and all else is denied.
#pragma once

#include <string>
#include <vector>

#include "tarn/table/name.h"

namespace tarn {

// kManage includes all others, and kModify the two before it. kInsert does not include kSelect.
enum class Privilege { kSelect, kInsert, kModify, kManage };

// As SQL spells it.
std::string ToString(Privilege privilege);
Privilege ParsePrivilege(std::string_view word);

// A table or view; without `name`, a namespace; without either, the warehouse.
struct Securable {
  Securable() = default;
  Securable(const TableName& table) : space(table.space), name(table.name) {}
  static Securable Namespace(const std::string& space) { return TableName{space, ""}; }

  // Whether `other` is this or lies below it, in any letter case.
  bool Covers(const Securable& other) const;
  // Such as "namespace sales".
  std::string ToString() const;

  std::string space;
  std::string name;
};

struct Grant {
  Privilege privilege = Privilege::kSelect;
  Securable on;
};

struct Caller {
  // Whoever can open the catalog's file can do anything.
  static Caller Local();
  static Caller Administrator(std::string name, bool is_remote);

  bool Has(Privilege privilege, const Securable& on) const;
  bool HasAny(const Securable& on) const;
  // Whether they have a privilege on it, or on something below it.
  bool Sees(const Securable& on) const;
  bool is_administrator() const { return Has(Privilege::kManage, {}); }

  // Each throws kDenied, in the same words whether or not the object exists.
  void Require(Privilege privilege, const Securable& on) const;
  void RequireAny(const Securable& on) const;
  void RequireSight(const Securable& on) const;
  // `to` completes "may not ...".
  void RequireAdministrator(std::string_view to) const;

  std::string name;
  std::vector<std::string> roles;
  std::vector<Grant> grants;
  // Files are read for a remote caller only inside their table's own locations.
  bool is_remote = true;
  // Recorded with each change, so that a repeated request can be recognised.
  std::string request_key;
};

}  // namespace tarn
