// The catalog's database: which metadata file each name points at. Iceberg's pointers are in the
// tables of its JDBC catalog, so other engines can open it. Names match in any letter case, the
// exact one first. Thread-safe, and safe for several processes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tarn/catalog/audit_entry.h"
#include "tarn/iceberg/commit.h"
#include "tarn/table/change.h"

namespace tarn {

// What `tarn register` recorded.
using Registration = iceberg::Provenance;

bool IsDeltaLog(std::string_view metadata_file);

struct Pointer {
  bool is_delta() const { return IsDeltaLog(metadata_file); }

  TableName name;
  std::string metadata_file;  // Of a Delta table, the folder of its log.
  bool is_view = false;
  Registration registration;
  int64_t revision = 0;  // Of a Delta table. Tarn's commits raise it, since they move no pointer.
};

struct PointerSwap {
  TableName name;
  std::string from;  // Empty for a name that must be free.
  std::string to;
  bool is_view = false;
  std::string location;  // Only if it is new. It may not overlap another table's.
  bool may_overlap_dropped = false;
  std::optional<Registration> registration;
  AuditEntry audit;
};

// The tables whose locations a new one may overlap.
struct Overlap {
  TableName with;
  bool with_dropped = false;
};

// The folder of the table that a metadata file belongs to.
std::string FolderOf(const std::string& metadata_file);

class PointerStore {
 public:
  // As Database::Open.
  explicit PointerStore(const std::string& address) : PointerStore(Database::Open(address)) {}
  explicit PointerStore(std::unique_ptr<Database> database);
  virtual ~PointerStore() = default;

  Database& database() { return *database_; }

  std::vector<std::string> Namespaces();
  std::optional<std::string> FindNamespace(const std::string& space);
  // Returns its stored name, or throws kNotFound.
  std::string RequireNamespace(const std::string& space);
  Properties PropertiesOf(const std::string& space);
  // Creates those above it too, and returns its stored name.
  std::string CreateNamespace(const std::string& space, const Properties& properties);
  void AlterNamespace(const std::string& space, const alter::SetProperties& change);
  // Throws unless it is empty.
  void DropNamespace(const std::string& space);

  std::vector<Pointer> List(const std::string& space);
  // Of all namespaces, without views.
  std::vector<Pointer> Tables();
  std::optional<Pointer> Find(const TableName& name);

  // Throws unless its namespace exists, and no table or view has the name.
  void RequireFreeName(const TableName& name);
  // Throws unless `location` is clear of every table, dropped ones included, and tier folder.
  void RequireFreeLocation(const std::string& location, const Overlap& overlap = {});

  // Moves all pointers or none, or for a Delta table notes that its log has. Throws kConflict if
  // one is no longer at `from`.
  virtual void Swap(std::span<const PointerSwap> swaps);

  void Rename(const Pointer& pointer, const TableName& to);
  // With `remember`, Undrop can bring it back. Throws kConflict if the pointer has moved.
  void Drop(const Pointer& pointer, bool remember);
  // The table that was dropped last under that name.
  void Undrop(const TableName& name);

 private:
  std::vector<Pointer> Select(std::string_view condition, const Values& parameters);
  void RaiseRevision(const TableName& name);
  void Insert(const TableName& name, const std::string& metadata_file, bool is_view);

  const std::unique_ptr<Database> database_;
};

}  // namespace tarn
