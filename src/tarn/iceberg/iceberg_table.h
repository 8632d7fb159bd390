// The Table interface for Iceberg. It remembers the steps staged on it, so that they can be checked
// against newer metadata and done again there.
#pragma once

#include <map>

#include "tarn/base/clock.h"
#include "tarn/iceberg/alterations.h"
#include "tarn/iceberg/bookmarks.h"
#include "tarn/iceberg/commit.h"
#include "tarn/iceberg/file_graph.h"
#include "tarn/iceberg/manifest_reader.h"
#include "tarn/iceberg/position_deletes.h"
#include "tarn/iceberg/requirements.h"
#include "tarn/table/table.h"

namespace tarn::iceberg {

// Where a table is, and what all its versions in this process share.
struct Home {
  Home(TableName name, std::string location, StorePtr store, std::shared_ptr<Clock> clock,
       Provenance provenance = {}, int threads = 1)
      : name(std::move(name)),
        location(std::move(location)),
        store(std::move(store)),
        clock(std::move(clock)),
        provenance(std::move(provenance)),
        manifests(this->store, threads),
        deletes(this->store) {}

  const TableName name;
  const std::string location;  // Not the recorded one if the table was moved.
  const StorePtr store;
  const std::shared_ptr<Clock> clock;
  const Provenance provenance;
  ManifestReader manifests;
  PositionDeleteReader deletes;
};

class IcebergTable final : public Table {
 public:
  IcebergTable(std::shared_ptr<Home> home, StoredMetadata base);
  // A table that does not exist until it is committed.
  IcebergTable(std::shared_ptr<Home> home, TableDefinition definition, const std::string& uuid);

  const TableName& name() const override { return home_->name; }
  const std::string& location() const override { return home_->location; }
  std::string id() const override;
  bool is_registered() const override { return home_->provenance.is_registered; }
  const Schema& schema() const override { return metadata().schema(); }
  const PartitionSpec& Spec(int id) const override { return metadata().Spec(id); }
  const PartitionSpec& spec() const override { return metadata().spec(); }
  const SortOrder& sort_order() const override { return metadata().sort_order(); }
  const Properties& properties() const override { return metadata().properties; }
  std::vector<FieldId> clustering() const override { return ClusteringOf(metadata()); }
  Properties ImpliedProperties() const override {
    return {{std::string(property::kFormatVersion), std::to_string(format_version())}};
  }
  const NameMapping& name_mapping() const override { return name_mapping_; }
  const StorePtr& store() const override { return home_->store; }
  std::string_view format() const override { return kFormat; }
  WriteRules rules() const override;
  bool has_row_lineage() const override { return format_version() >= 3; }
  std::shared_ptr<const Schema> SchemaWith(FieldId field) const override {
    return metadata().SchemaWith(field);
  }
  std::vector<std::pair<std::string, std::string>> Facts() const override;

  std::vector<Version> versions() const override;
  bool is_blank() const override { return !Head().snapshot; }
  std::map<std::string, Ref> refs() const override;
  ReadPoint Resolve(const AsOf& when) const override;
  bool has_bookmarks() const override;
  std::optional<Bookmark> BookmarkOf(const std::string& source) const override {
    return ReadBookmark(metadata(), source);
  }
  std::optional<Bookmark> BookmarkOfRows(const std::string& source) const override {
    return BookmarkOfHead(metadata(), source);
  }
  ScanPlan Plan(const ReadPoint& point, const Predicate& filter) const override;
  FileChanges ChangesOf(const Version& version,
                        const std::shared_ptr<const Schema>& schema) const override;
  RowSet DeletedPositions(const FileTask& task) const override { return home_->deletes.Read(task); }
  std::optional<Listing> Inspect(std::string_view what, const ReadPoint& point) const override;

  std::unique_ptr<FileGraph> files() const override { return GraphOf(*this); }
  std::string Locate(const std::string& path) const override;
  std::string CopyTo(Mirror& mirror) const override;
  void RequireWritable() const override;
  TablePtr ForAnotherCommit() const override { return std::make_shared<IcebergTable>(*this); }
  std::string NewDataPath(const PartitionSpec& spec, const Values& partition) const override;
  void WriteDeletes(std::span<const RowDeletion> deletions, ObjectStore& files,
                    Change& change) const override {
    WritePositionDeletes(*this, /*as_vectors=*/format_version() >= 3, deletions, files, change);
  }
  TablePtr Stage(Change change, std::shared_ptr<PendingFiles> files) const override;
  TablePtr Stage(const Alteration& alteration) const override;
  TablePtr RebasedOn(const Table& later) const override {
    return Rebase(dynamic_cast<const IcebergTable&>(later).base());
  }

  const TableMetadata& metadata() const { return draft_.metadata(); }
  int format_version() const { return metadata().format_version; }
  const std::shared_ptr<Home>& home() const { return home_; }
  const StoredMetadata& base() const { return base_; }

  // What is staged, for a Committer.
  TableCommit ToCommit() const;
  // The same steps on newer metadata. Throws kConflict if another commit got in their way.
  std::shared_ptr<const IcebergTable> Rebase(StoredMetadata current) const;
  // Makes sure that no file of the staged steps is cleaned up.
  void KeepFiles() const;

 private:
  struct StagedChange {
    Change change;
    SnapshotId id = 0;
    SequenceNumber read_sequence = 0;
    std::shared_ptr<PendingFiles> files;
  };
  using Step = std::variant<std::shared_ptr<const StagedChange>, Alteration>;

  void Perform(const Step& step);
  void AddSnapshot(const StagedChange& staged);
  void ApplyAdvance(const Advance& advance, Snapshot* snapshot);
  void RequireOwnership() const;
  void CheckAgainst(const TableMetadata& current) const;

  std::shared_ptr<Home> home_;
  StoredMetadata base_;  // Without metadata for a new table.
  Draft draft_;
  std::vector<Step> steps_;
  std::vector<std::shared_ptr<PendingFiles>> manifests_;  // Written for this draft alone.
  NameMapping name_mapping_;
};

}  // namespace tarn::iceberg
