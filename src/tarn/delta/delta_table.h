// The Table interface for Delta. It remembers the steps staged on it, so that they can be checked
// against later commits and done again after them.
#pragma once

#include <mutex>

#include "tarn/base/clock.h"
#include "tarn/delta/bookmarks.h"
#include "tarn/delta/draft.h"
#include "tarn/delta/files.h"
#include "tarn/delta/log.h"

namespace tarn::delta {

class DeltaTable;

// The metadata of other formats over a table's files.
class Views {
 public:
  virtual ~Views() = default;

  // Throws if a view could not follow from `before` to `after`, which is staged on it.
  virtual void Check(const DeltaTable& before, const DeltaTable& after) const = 0;
  // What the names of one writer's data files, or files of changes, end in before `.parquet`.
  virtual std::string NameSuffix(const DeltaTable& table, Content content) const = 0;
  // Those that the views consist of or read.
  virtual std::vector<std::string> Files(const DeltaTable& table) const = 0;
  virtual std::vector<std::pair<std::string, std::string>> Facts(const DeltaTable& table) const = 0;
};

// Where a table is, and what the versions that were loaded or staged together share.
struct Home {
  TableName name;
  std::shared_ptr<Log> log;
  StorePtr store;  // For all but the log.
  std::shared_ptr<Clock> clock;
  std::shared_ptr<const Views> views;
  bool is_registered = false;
  bool is_read_only = false;

  std::mutex mutex;
  PartitionSpecs specs;  // Of the files that have been given out.
};

class DeltaTable final : public Table {
 public:
  DeltaTable(std::shared_ptr<Home> home, SnapshotPtr base);
  // A table that does not exist until it is committed.
  static std::shared_ptr<const DeltaTable> New(std::shared_ptr<Home> home,
                                               const TableDefinition& definition,
                                               const std::string& uuid);

  const TableName& name() const override { return home_->name; }
  const std::string& location() const override { return log().location(); }
  std::string id() const override;
  bool is_registered() const override { return home_->is_registered; }
  const Schema& schema() const override { return *definition().schema; }
  const PartitionSpec& Spec(int id) const override;
  const PartitionSpec& spec() const override { return definition().spec; }
  const SortOrder& sort_order() const override { return unordered_; }
  std::vector<FieldId> clustering() const override { return state().clustering(); }
  const Properties& properties() const override { return definition().properties; }
  Properties ImpliedProperties() const override;
  const NameMapping& name_mapping() const override { return no_mapping_; }
  const StorePtr& store() const override { return home_->store; }
  std::string_view format() const override { return kFormat; }
  WriteRules rules() const override;
  bool has_row_lineage() const override { return false; }
  std::shared_ptr<const Schema> SchemaWith(FieldId field) const override;
  std::vector<std::pair<std::string, std::string>> Facts() const override;

  std::vector<Version> versions() const override;
  std::vector<Version> history() const override;
  bool is_blank() const override { return state().is_blank(); }
  std::map<std::string, Ref> refs() const override {
    return {{std::string(kMainBranch), {state().version}}};
  }
  ReadPoint Resolve(const AsOf& when) const override;
  bool has_bookmarks() const override;
  std::optional<Bookmark> BookmarkOf(const std::string& source) const override;
  std::optional<Bookmark> BookmarkOfRows(const std::string& source) const override {
    return delta::BookmarkOfRows(past(), source);
  }
  ScanPlan Plan(const ReadPoint& point, const Predicate& filter) const override;
  FileChanges ChangesOf(const Version& version,
                        const std::shared_ptr<const Schema>& schema) const override;
  RowSet DeletedPositions(const FileTask& task) const override;
  std::optional<Listing> Inspect(std::string_view what, const ReadPoint& point) const override;

  std::unique_ptr<FileGraph> files() const override;
  std::string Locate(const std::string& path) const override;
  std::string CopyTo(Mirror& mirror) const override;
  void RequireWritable() const override;
  TablePtr ForAnotherCommit() const override { return Copy(); }
  std::string NewDataPath(const PartitionSpec& spec, const Values& partition) const override;
  std::string NewChangesPath(const Values& partition) const override;
  void WriteDeletes(std::span<const RowDeletion> deletions, ObjectStore& files,
                    Change& change) const override;
  TablePtr Stage(Change change, std::shared_ptr<PendingFiles> files) const override;
  TablePtr Stage(const Alteration& alteration) const override;
  TablePtr RebasedOn(const Table& later) const override {
    return Rebase(dynamic_cast<const DeltaTable&>(later).draft_.base());
  }

  const std::shared_ptr<Home>& home() const { return home_; }
  Log& log() const { return *home_->log; }
  const Draft& draft() const { return draft_; }
  const Snapshot& state() const { return *draft_.state(); }
  const Definition& definition() const { return *state().definition; }
  // Of the committed versions.
  const History& past() const;
  SnapshotPtr At(int64_t version) const;
  // Its files' partitioning is then known to Spec().
  FileDecoder DecoderFor(const DefinitionPtr& of, std::shared_ptr<const Schema> schema) const;

  // The same steps on a later version. Throws kConflict if another commit got in their way.
  std::shared_ptr<const DeltaTable> Rebase(SnapshotPtr current) const;
  // Makes sure that no file of the staged steps is cleaned up.
  void KeepFiles() const;

 private:
  struct Step {
    Actions actions;  // Without those of the change's advance.
    std::optional<Change> change;
    std::shared_ptr<PendingFiles> files;
    bool reads_all_rows = false;
  };
  // Worked out when first asked for, and by each staged version anew.
  struct Lazy {
    std::once_flag has_past;
    History past;
    std::once_flag has_suffix;
    std::string suffix;
  };

  std::shared_ptr<DeltaTable> Copy() const;
  Step StepOf(const Alteration& alteration) const;
  std::shared_ptr<const DeltaTable> With(Step step) const;
  void Perform(std::shared_ptr<const Step> step);

  std::shared_ptr<Home> home_;
  Draft draft_;
  std::vector<std::shared_ptr<const Step>> steps_;
  std::shared_ptr<Lazy> lazy_ = std::make_shared<Lazy>();
  SortOrder unordered_;
  NameMapping no_mapping_;
};

}  // namespace tarn::delta
