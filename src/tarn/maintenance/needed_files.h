// The files that must stay, and the checks that come before any other is deleted.
#pragma once

#include <unordered_set>

#include "tarn/maintenance/job.h"

namespace tarn {

// Canonical locations.
class NeededFiles {
 public:
  NeededFiles(const Table& table, std::span<const SnapshotId> snapshots) { Add(table, snapshots); }
  explicit NeededFiles(const Table& table) : NeededFiles(table, IdsOf(table.versions())) {}

  // The table's own metadata, and all that the snapshots hold.
  void Add(const Table& table, std::span<const SnapshotId> snapshots);
  // Also what the needed ones among `listing` link to.
  void AddLinkTargets(std::span<const ObjectInfo> listing);

  bool Contains(const std::string& location) const { return locations_.contains(location); }

  // Throws if one of `doomed` might be a needed file under another prefix: one has the same name,
  // and is not known to be a different file.
  void RequireNoAlias(std::span<const ObjectInfo> doomed,
                      const std::function<bool(const std::string&)>& is_different) const;

 private:
  std::unordered_set<std::string> locations_;
};

// A folder's files, and the table as it was loaded after them, so that it knows every commit that
// they had by then.
struct Listed {
  std::vector<ObjectInfo> objects;
  TablePtr table;
  std::vector<std::string> superseded;  // As FileGraph::Explain gives them.
};

// Throws unless the table explains all metadata in the folder.
Listed ListExplained(Job& job, const std::string& folder);

// What is in the table's folder and not needed. It leaves out hidden files, such as `_SUCCESS`,
// but for the checksums of files that are gone.
std::vector<ObjectInfo> Unreferenced(const Listed& listed);

// Deletes the copies in tier folders whose link has gone, and returns them.
std::vector<ObjectInfo> SweepTierFolders(Job& job, bool dry_run);

std::vector<std::string> LocationsOf(std::span<const ObjectInfo> objects);

}  // namespace tarn
