// What a dotted name in a statement refers to.
#pragma once

#include <span>
#include <string>

#include "tarn/sql/transaction.h"

namespace tarn::sql {

// A table, and what follows it in `t@branch` or `t$files`.
struct TableRef {
  TableName name;
  std::string ref;
  std::string listing;

  // From the name under which DuckDB knows it.
  static TableRef Parse(const std::string& space, const std::string& entry);
  std::string Entry() const;
  // The quoted name for DuckDB.
  std::string Sql() const;
  std::string branch() const { return ref.empty() ? std::string(kMainBranch) : ref; }
};

// Each part in double quotes.
std::string SqlName(const TableName& name);

// Without the catalog's own name in front.
std::string NamespaceOf(std::span<const std::string> path);

// Also reads Spark's `db.t.files`, `db.t.branch_audit` and `db.t.tag_v1`. The namespace is empty if
// the path has none and `default_space` is empty.
TableRef ResolvePath(Transaction& transaction, std::span<const std::string> path,
                     const std::string& default_space);

}  // namespace tarn::sql
