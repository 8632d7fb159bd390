// Which other catalogs are attached. Specs are stored as given; the connector knows their meaning.
#pragma once

#include "tarn/catalog/actor.h"
#include "tarn/catalog/attached_catalog.h"

namespace tarn {

using AttachedPtr = std::shared_ptr<AttachedCatalog>;

class Attachments {
 public:
  explicit Attachments(const Actor& actor) : actor_(actor) {}

  // These three do not filter by privilege.
  std::map<std::string, std::string> Specs() const;
  std::vector<AttachedPtr> All() const;
  // The one that `space` names or lies in, or null.
  AttachedPtr Of(const std::string& space) const;

  // Throws, and changes nothing, if the catalog does not answer.
  void Attach(const std::string& name, const std::string& spec, bool replaces) const;
  // Ends the grants on it and the optimizers of its namespaces, and touches no table.
  void Detach(const std::string& name) const;

  // Throws kUnsupported if `space` is attached. `what` completes "Tarn does not ...".
  void RequireOwn(const std::string& space, std::string_view what) const;

 private:
  AttachedPtr Open(const std::string& name, const std::string& spec) const;

  const Actor& actor_;
};

// Throws unless it can be the first part of a table's name.
void CheckCatalogName(const std::string& name);

// An Iceberg table of Tarn's own catalog, or of an attached one.
std::optional<FoundTable> FindIceberg(const Actor& actor, const TableName& name);

}  // namespace tarn
