// Names to tables and views, as one caller may see and change them. Every change is recorded in the
// audit trail. Thread-safe, and cheap to copy.
#pragma once

#include <memory>
#include <stop_token>

#include "tarn/catalog/access_store.h"
#include "tarn/catalog/alert_store.h"
#include "tarn/catalog/attachments.h"
#include "tarn/catalog/commit_rules.h"
#include "tarn/catalog/declaration_store.h"
#include "tarn/catalog/delta_tables.h"
#include "tarn/catalog/file_records.h"
#include "tarn/catalog/locations.h"
#include "tarn/catalog/names.h"
#include "tarn/catalog/notes.h"
#include "tarn/catalog/optimizer_store.h"
#include "tarn/catalog/pipeline_store.h"
#include "tarn/catalog/records.h"
#include "tarn/catalog/upload_store.h"
#include "tarn/catalog/views.h"
#include "tarn/iceberg/requirements.h"
#include "tarn/table/table.h"

namespace tarn {

struct RegisterOptions {
  bool take_over = false;
  bool moved = false;
  // As an engine's request has it: also in the folder of a dropped table, and in place of a table.
  bool revives = false;
  bool overwrites = false;
};

// The Iceberg metadata file or the Delta log that `location` stands for. Throws if it is neither.
std::string FindTableAt(const StorePtr& store, const std::string& location);

class Catalog {
 public:
  // For the local user. `warehouse` is the folder under which new tables go.
  Catalog(std::unique_ptr<PointerStore> pointers, std::string warehouse, StorePtr store,
          std::shared_ptr<Clock> clock, CatalogHooks hooks = {});

  Catalog As(Caller caller) const;
  // For work whose privileges have been checked as a whole. The audit trail keeps the caller's
  // name.
  Catalog Unchecked() const { return As(Caller::Administrator(caller().name, caller().is_remote)); }
  // Its commits are refused once `lease`, which may be null, is lost.
  Catalog Under(const Lease* lease) const;
  const Caller& caller() const { return actor_.caller; }

  // Each is good for as long as this catalog is.
  Names names() const { return Names(actor_); }
  Views views() const { return Views(actor_); }
  AccessStore access() const { return AccessStore(actor_); }
  Records records() const { return Records(actor_); }
  OptimizerStore optimizers() const { return OptimizerStore(actor_); }
  FileRecords files() const { return FileRecords(actor_); }
  PipelineStore pipelines() const { return PipelineStore(actor_); }
  DeclarationStore declarations() const { return DeclarationStore(actor_); }
  AlertStore alerts() const { return AlertStore(actor_); }
  Attachments attachments() const { return Attachments(actor_); }
  Notes notes() const { return Notes(actor_); }
  UploadStore uploads(const Table& table) const { return {actor_, table}; }

  Clock& clock() const { return *actor_.backend->clock; }
  const Cluster* cluster() const { return actor_.backend->hooks.cluster.get(); }
  // For work on the database as a whole, such as a backup.
  Database& database() const { return actor_.database(); }
  // Null if another process holds it. Only for a shared database.
  std::unique_ptr<Lease> TryLease(const std::string& name) const {
    return Lease::TryTake(database(), name, actor_.backend->hooks.lease_ms);
  }
  // Changes whenever any process has changed the catalog, or an attached one was seen to change.
  // Asking keeps the listings of those fresh.
  int64_t Generation() const;

  // For the commits of all callers. Set it before any of them has a thread.
  void ObserveCommits(std::function<void(const CommitOutcome&)> observe) const {
    actor_.backend->observe_commit = std::move(observe);
  }

  // Makes the changes of names and access in `work` one transaction.
  void Atomically(const std::function<void()>& work) const { actor_.database().Transact(work); }

  // Null if there is no such table, or the caller has no privilege on it. Whoever reads its rows
  // for the caller has to require SELECT.
  TablePtr FindTable(const TableName& name) const;
  // Throws kDenied, or kNotFound naming the nearest table.
  TablePtr LoadTable(const TableName& name) const;
  // The table's own, or that of the nearest namespace; empty if none has it.
  std::string InheritedProperty(const Table& table, std::string_view key) const;
  std::string InheritedProperty(const std::string& space, std::string_view key) const;
  // A staged table: it exists once it is committed, by when its namespace must too.
  TablePtr NewTable(const TableName& name, const TableDefinition& definition) const;

  // Commits what is staged on the tables, all or none, and returns them as committed. A table that
  // commits alone is refused in company.
  std::vector<TablePtr> Commit(std::span<const TablePtr> tables,
                               const std::stop_token& stop = {}) const;
  TablePtr Commit(const TablePtr& table, const std::stop_token& stop = {}) const {
    return Commit({&table, 1}, stop)[0];
  }

  // `location` is an Iceberg metadata file, or a table's folder. Registering a table again updates
  // it.
  Pointer Register(const TableName& name, const std::string& location,
                   RegisterOptions options) const;

  // With `purge`, deletes the table's files, as far as they lie in its own folder.
  void DropTable(const TableName& name, bool purge) const;

  // Throws if the folder overlaps a table's or a tier's, or holds the warehouse.
  void RequireFreeFolder(const std::string& folder) const { CheckNewLocation(actor_, {}, folder); }
  // Throws if one of these files lies in a folder that another table writes to.
  void RequireOwnFiles(const Table& table, std::span<const std::string> locations) const;

  // Whether another engine has committed to a Delta table since `version`. It reads no file.
  bool HasLaterCommit(const Pointer& pointer, SnapshotId version) const {
    return DeltaTables(actor_).HasLaterCommit(pointer, version);
  }
  // Has the views of a Delta table catch up with other engines' commits.
  void UpdateViews(const Table& table) const { DeltaTables(actor_).UpdateViews(table); }

  // Why two services may get in each other's way on the table; empty if Tarn is the only one.
  std::string RivalWarning(const Table& table) const;

  // For other engines, which work with Iceberg's metadata and write their own files. Of a Delta
  // table they get its Iceberg view.
  bool IsIcebergToEngines(const Pointer& pointer) const;
  TablePtr AsIceberg(FoundTable found) const;
  std::optional<FoundTable> FindMetadata(const TableName& name) const;
  std::string DefaultLocation(const TableName& name, const std::string& uuid) const;
  std::vector<iceberg::StoredMetadata> CommitForEngine(
      std::span<const iceberg::TableCommit> commits) const;
  // What the commit of a new table would leave, without making it.
  iceberg::StoredMetadata PreviewForEngine(const iceberg::TableCommit& commit) const;
  // For the table's tiers: an engine is about to read these files.
  void NoteReads(const FoundTable& table, std::vector<std::string> paths) const;

 private:
  TablePtr NewAttachedTable(AttachedCatalog& attached, const TableName& name,
                            TableDefinition definition) const;
  // Throws if a table of an attached catalog is not alone.
  std::unique_ptr<iceberg::Committer> CommitterFor(std::span<const TableName> names,
                                                   Author author) const;

  Actor actor_;
};

}  // namespace tarn
