// The catalog's side of Delta tables: opening them, and all that goes with a commit to their log.
#pragma once

#include <stop_token>

#include "tarn/catalog/actor.h"
#include "tarn/table/table.h"

namespace tarn {

inline Error OnlyAView(const TableName& name) {
  return Error(ErrorKind::kDenied, "{} is read-only here: it is the Iceberg view of a Delta table",
               name.ToString())
      .Hint("change it with Tarn's SQL, or with a Delta engine");
}

class DeltaTables {
 public:
  explicit DeltaTables(const Actor& actor) : actor_(actor) {}

  static bool Holds(const TablePtr& table);
  // The folder of the log, if `location` is that or its table's.
  static std::optional<std::string> FindLog(const StorePtr& store, const std::string& location);

  TablePtr Open(const Pointer& pointer) const;
  TablePtr New(const TableName& name, const std::string& location,
               const TableDefinition& definition, const std::string& uuid) const;
  TablePtr Commit(const TablePtr& staged, const std::stop_token& stop) const;

  bool HasLaterCommit(const Pointer& pointer, SnapshotId version) const;

  // Does nothing for any other table, or one that Tarn may not write to.
  void UpdateViews(const Table& table) const;
  bool HasIcebergView(const Pointer& pointer) const;
  // Up to date, and read-only. Throws, with the reason, if the view has stopped.
  std::optional<FoundTable> IcebergView(Pointer pointer) const;

 private:
  const Actor& actor_;
};

}  // namespace tarn
