// The tables that a statement or a transaction has seen, each as of its first use plus what has
// been staged on it since. Copies are cheap, and serve as savepoints.
#pragma once

#include <map>
#include <set>

#include "tarn/catalog/catalog.h"

namespace tarn::sql {

class Transaction {
 public:
  explicit Transaction(Catalog& catalog, bool is_open = false)
      : catalog_(&catalog), is_open_(is_open) {}

  Catalog& catalog() const { return *catalog_; }
  // Whether BEGIN opened it, so that it may have more than one statement.
  bool is_open() const { return is_open_; }

  // Null if there is no such table.
  TablePtr Find(const TableName& name);
  TablePtr Load(const TableName& name);
  // The tables and views of a namespace, staged ones included.
  std::vector<Pointer> List(const std::string& space) const;

  void Stage(const TablePtr& table);
  // For a change that found nothing to do. It counts only if the table gets another.
  void StageRead(const Table& table, Change change);
  void Commit(const std::stop_token& stop);

 private:
  Catalog* catalog_;
  bool is_open_;
  std::map<TableName, TablePtr> tables_;
  std::set<TableName> staged_;
  std::optional<int64_t> first_staged_ms_;
};

}  // namespace tarn::sql
