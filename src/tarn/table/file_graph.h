// Which files a table's metadata leads to, for the jobs that delete the others. It reads metadata
// only, and gives paths as they are recorded.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tarn/table/data_file.h"

namespace tarn {

struct FileVisitor {
  std::function<void(const std::string& path)> metadata;
  // A data or delete file that is not live is only remembered as having been removed.
  std::function<void(const FilePtr& file, bool is_live)> content;
};

// What planning a scan of one snapshot has to read.
struct MetadataCounts {
  int64_t manifests = 0;
  int64_t surplus_manifests = 0;  // That a compaction would merge away.
  int64_t delete_files = 0;
};

class FileGraph {
 public:
  virtual ~FileGraph() = default;

  // Where the table's own metadata files go.
  virtual std::string metadata_folder() const = 0;

  // Folders of the table that look hidden, and whose unreferenced files go all the same.
  virtual std::vector<std::string> swept_folders() const { return {}; }

  // The files that are needed whichever snapshots are retained.
  virtual std::vector<std::string> Roots() const = 0;

  // Those of the roots that are earlier versions, and quote values of a snapshot among `snapshots`.
  virtual std::vector<std::string> RootsQuoting(std::span<const SnapshotId> snapshots) const = 0;

  // Metadata that nothing needs, and that would mislead the next table in the same folder.
  virtual std::vector<std::string> Leftovers() const { return {}; }

  // Folders of metadata that name partitions, and that no expiry clears.
  virtual std::vector<std::string> LastingQuotes() const { return {}; }

  // When files left the table, where that is known beyond the retained snapshots.
  virtual std::map<std::string, int64_t> RemovalTimes() const { return {}; }

  // Visits all that the snapshots lead to, some of it more than once. Throws if any metadata cannot
  // be read, unless it is missing and `may_be_missing`.
  virtual void Visit(std::span<const SnapshotId> snapshots, const FileVisitor& visitor,
                     bool may_be_missing = false) const = 0;

  // The snapshots whose metadata describes a file that passes `test`, be it only as removed.
  virtual std::set<SnapshotId> SnapshotsNaming(
      const std::function<bool(const DataFile&)>& test) const = 0;

  virtual MetadataCounts Count(SnapshotId snapshot) const = 0;

  // Takes the files that lay in the table's folder before the table was loaded. Throws kConflict if
  // one is of another table, or of a commit that the catalog does not know. Returns the versions of
  // the table's metadata that are too old for it to list.
  virtual std::vector<std::string> Explain(std::span<const std::string> files) const = 0;
};

}  // namespace tarn
