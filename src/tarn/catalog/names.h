// Namespaces, and the names of tables and views, as one caller may see and change them. What they
// may not see is not found; each Require and each change throws kDenied first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

class Names {
 public:
  explicit Names(const Actor& actor) : actor_(actor) {}

  // Tarn's own, and the names of the attached catalogs. It asks none of those.
  std::vector<std::string> Namespaces() const;
  // Of a stored name, or of the empty one.
  std::vector<std::string> NamespacesBelow(const std::string& parent, bool at_any_depth) const;
  std::optional<std::string> FindNamespace(const std::string& space) const;
  // Returns its stored name, or throws kNotFound.
  std::string RequireNamespace(const std::string& space) const;
  Properties PropertiesOf(const std::string& space) const;
  // Creates those above it too. False if it exists.
  bool CreateNamespace(const std::string& space, const Properties& properties) const;
  void AlterNamespace(const std::string& space, const alter::SetProperties& change) const;
  // Throws unless it is empty.
  void DropNamespace(const std::string& space) const;

  std::vector<Pointer> List(const std::string& space) const;
  // Of all Tarn's own namespaces, without views.
  std::vector<Pointer> Tables() const;
  // Those, and the tables of the attached catalogs that can be reached, as they were last listed.
  std::vector<Pointer> AllTables(bool waits_for_listing) const;
  std::optional<Pointer> Find(const TableName& name) const;
  // Its grants follow it.
  void Rename(const Pointer& pointer, const TableName& to) const;

  // The audit trail tells these apart, and Undrop brings back only the first.
  enum class Removal { kDrop, kPurge, kUnregister };
  // Ends its grants, and touches no file. Throws kConflict if the pointer has moved.
  void Remove(const Pointer& pointer, Removal how) const;
  void Undrop(const TableName& name) const;

 private:
  std::vector<Pointer> Visible(std::vector<Pointer> pointers) const;
  void EndGrants(const Securable& on) const;

  const Actor& actor_;
};

// Each throws unless every part of a new name can be told apart in SQL and in a URL.
void CheckNewName(const TableName& name);
void CheckNewNamespace(const std::string& space);

// Whether DuckDB has a database or schema of that name.
bool IsReservedNamespace(std::string_view level);

}  // namespace tarn
