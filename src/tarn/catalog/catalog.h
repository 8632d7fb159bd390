// Names to tables and views. Thread-safe.
#pragma once

#include <memory>
#include <stop_token>

#include "tarn/catalog/pointer_committer.h"
#include "tarn/iceberg/view.h"
#include "tarn/table/table.h"

namespace tarn {

using iceberg::View;

struct RegisterOptions {
  bool take_over = false;
  bool moved = false;
};

class Catalog {
 public:
  // `warehouse` is the folder under which new tables go.
  Catalog(std::unique_ptr<PointerStore> pointers, std::string warehouse, StorePtr store,
          std::shared_ptr<Clock> clock);

  // Namespaces, listings, renaming and undropping need no more than the pointers.
  PointerStore& names() { return *pointers_; }

  // Null if there is no such table.
  TablePtr FindTable(const TableName& name);
  // Throws kNotFound, naming the nearest table.
  TablePtr LoadTable(const TableName& name);
  // A staged table: it exists once it is committed, by when its namespace must too.
  TablePtr NewTable(const TableName& name, const TableDefinition& definition);

  // Commits what is staged on the tables, all or none, and returns them as committed.
  std::vector<TablePtr> Commit(std::span<const TablePtr> tables, const std::stop_token& stop = {});
  TablePtr Commit(const TablePtr& table, const std::stop_token& stop = {}) {
    return Commit({&table, 1}, stop)[0];
  }

  // `location` is a metadata file, or a table's folder. Registering a table again updates it.
  Pointer Register(const TableName& name, const std::string& location, RegisterOptions options);

  // With `purge`, deletes the table's files, as far as they lie in its own folder.
  void DropTable(const TableName& name, bool purge);

  std::optional<View> FindView(const TableName& name);
  void SaveView(const TableName& name, const View& view, bool replace);

 private:
  std::string DefaultLocation(const TableName& name, const std::string& uuid) const;

  std::unique_ptr<PointerStore> pointers_;
  std::string warehouse_;
  StorePtr store_;
  std::shared_ptr<Clock> clock_;
  PointerCommitter committer_;
};

// Throws unless every part of a new namespace or table name can be told apart in SQL.
void CheckNewName(const TableName& name);
void CheckNewNamespace(const std::string& space);

}  // namespace tarn
