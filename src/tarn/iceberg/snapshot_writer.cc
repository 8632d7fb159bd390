#include "tarn/iceberg/snapshot_writer.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/iceberg/manifest_writer.h"
#include "tarn/iceberg/scan.h"
#include "tarn/iceberg/summary.h"

namespace tarn::iceberg {
namespace {

using Identities = std::unordered_set<std::string>;

// The files that one manifest may hold: data or deletes, of one spec.
using Kind = std::pair<bool, int>;

ManifestEntry Kept(const ManifestEntry& entry) {
  return {Status::kExisting, entry.snapshot, entry.file};
}

class SnapshotBuilder {
 public:
  SnapshotBuilder(const SnapshotRequest& request, const TableMetadata& table,
                  ManifestReader& reader, ObjectStore& files)
      : request_(request),
        table_(table),
        reader_(reader),

        parent_(table.FindSnapshot(table.Head(request.change.branch))),
        snapshot_{.id = request.id,
                  .parent = table.Head(request.change.branch),
                  .sequence = table.last_sequence + 1,
                  .timestamp_ms = std::max(request.now_ms, table.last_updated_ms + 1),
                  .schema_id = table.current_schema_id},
        writer_(files, request.folder, table, snapshot_) {
    if (parent_ != nullptr) inherited_ = reader.List(*parent_);
    for (ManifestFile& manifest : inherited_) {
      const std::optional<int64_t> unknown;
      if (std::ranges::contains(manifest.files, unknown) ||
          std::ranges::contains(manifest.rows, unknown)) {
        manifest.Count(*reader.Read(manifest, table));
      }
    }
    std::erase_if(inherited_,
                  [](const ManifestFile& manifest) { return manifest.live_files() == 0; });
  }

  Snapshot Build() {
    WriteAdded();
    if (request_.change.kind != Change::kAppend) Remove(Removals());
    MergeInherited();
    manifests_.insert(manifests_.end(), inherited_.begin(), inherited_.end());
    if (table_.format_version >= 3) AssignRowIds();
    snapshot_.summary = Summarize(request_.change, removed_, parent_);
    snapshot_.manifest_list = writer_.WriteList(manifests_);
    return snapshot_;
  }

 private:
  template <typename Visit>
  void ForEachLive(bool deletes, const Visit& visit) {
    for (const ManifestFile& manifest : inherited_) {
      if (manifest.has_deletes != deletes) continue;
      for (const Entries entries = reader_.Read(manifest, table_);
           const ManifestEntry& entry : *entries) {
        if (entry.is_live()) visit(entry.file);
      }
    }
  }

  void WriteAdded() {
    std::map<Kind, std::vector<ManifestEntry>> added;
    for (const FilePtr& original : request_.change.added) {
      auto file = std::make_shared<DataFile>(*original);
      // Equality deletes that landed during a rewrite must still apply to its output.
      file->sequence =
          request_.change.kind == Change::kRewrite ? request_.read_sequence : kUnassigned;
      added[{file->content != Content::kData, file->spec_id}].push_back(
          {Status::kAdded, snapshot_.id, file});
    }
    for (const auto& [kind, entries] : added) writer_.Write(entries, manifests_);
  }

  // What the change removes, and the delete files that apply to nothing after that.
  Identities Removals() {
    Identities removals;
    Identities unseen;
    for (const FilePtr& file : request_.change.removed) removals.insert(file->Identity());
    for (const FilePtr& file : request_.change.added) {
      if (const auto target = file->OnlyTarget()) unseen.insert(*target);
    }
    unseen.insert(removals.begin(), removals.end());
    for (const FilePtr& file : request_.change.added) unseen.erase(file->path);

    DeleteIndex index(table_);
    Identities idle;
    ForEachLive(true, [&](const FilePtr& file) {
      unseen.erase(file->Identity());
      idle.insert(file->Identity());
      index.Add(file);
    });
    ForEachLive(false, [&](const FilePtr& file) {
      unseen.erase(file->path);
      if (idle.empty() || removals.contains(file->path)) return;
      for (const FilePtr& deletes : index.For(*file)) idle.erase(deletes->Identity());
    });
    if (!unseen.empty()) throw Conflict("{} is no longer part of the table", *unseen.begin());
    if (request_.change.kind == Change::kRewrite) {
      for (const FilePtr& file : request_.change.added) {
        if (file->content != Content::kData) continue;
        DataFile output = *file;
        output.sequence = request_.read_sequence;
        // No position delete can name a file that is only now being added.
        for (const FilePtr& deletes : index.For(output)) {
          if (deletes->content == Content::kEqualityDeletes) idle.erase(deletes->Identity());
        }
      }
    }
    removals.merge(idle);
    return removals;
  }

  void Remove(const Identities& removals) {
    std::map<Kind, std::vector<ManifestEntry>> pending;
    std::erase_if(inherited_, [&](const ManifestFile& manifest) {
      const Entries entries = reader_.Read(manifest, table_);
      const auto goes = [&](const ManifestEntry& entry) {
        return entry.is_live() && removals.contains(entry.file->Identity());
      };
      if (std::ranges::none_of(*entries, goes)) return false;
      auto& rewritten = pending[{manifest.has_deletes, manifest.spec_id}];
      for (const ManifestEntry& entry : *entries) {
        if (goes(entry)) removed_.push_back(entry.file);
        if (entry.is_live())
          rewritten.push_back(goes(entry)
                                  ? ManifestEntry{Status::kDeleted, snapshot_.id, entry.file}
                                  : Kept(entry));
      }
      return true;
    });
    // Scans then skip the manifests that only say what was removed.
    for (auto& [kind, entries] : pending) {
      const auto gone = std::ranges::stable_partition(entries, &ManifestEntry::is_live);
      writer_.Write({entries.begin(), gone.begin()}, manifests_);
      writer_.Write(gone, manifests_);
    }
  }

  // A compaction merges all that are small. One that moves no file is made just for this, and
  // also clears out what manifests remember of removed files.
  void MergeInherited() {
    const bool is_rewrite = request_.change.kind == Change::kRewrite;
    const bool is_tidying = is_rewrite && request_.change.empty();
    if (!is_rewrite && !GetFlag(table_.properties, property::kMergeManifests, true)) return;
    const auto is_small = [&](const ManifestFile& manifest) { return IsSmall(manifest, table_); };
    const int64_t least =
        is_rewrite
            ? 2
            : std::max<int64_t>(2, GetNumber(table_.properties, property::kMergeCount, 100) - 1);
    std::map<Kind, int64_t> small;
    for (const ManifestFile& manifest : inherited_)
      small[{manifest.has_deletes, manifest.spec_id}] += is_small(manifest);
    std::map<Kind, std::vector<ManifestEntry>> merged;
    std::erase_if(inherited_, [&](const ManifestFile& manifest) {
      const Kind kind{manifest.has_deletes, manifest.spec_id};
      const bool has_removed = manifest.files[static_cast<size_t>(Status::kDeleted)] != 0;
      if (!(is_small(manifest) && small[kind] >= least) && !(is_tidying && has_removed))
        return false;
      for (const Entries entries = reader_.Read(manifest, table_);
           const ManifestEntry& entry : *entries) {
        if (entry.is_live()) merged[kind].push_back(Kept(entry));
      }
      return true;
    });
    for (auto& [kind, entries] : merged) {
      // Each manifest then covers few partitions, and scans skip the others.
      if (is_rewrite)
        std::ranges::stable_sort(entries, [](const ManifestEntry& a, const ManifestEntry& b) {
          return Compare(a.file->partition, b.file->partition) < 0;
        });
      writer_.Write(entries, manifests_);
    }
  }

  void AssignRowIds() {
    int64_t next = table_.next_row_id;
    for (ManifestFile& manifest : manifests_) {
      if (manifest.has_deletes || manifest.first_row_id) continue;
      manifest.first_row_id = next;
      next += *manifest.rows[0] + *manifest.rows[1];
    }
    snapshot_.first_row_id = table_.next_row_id;
    snapshot_.added_rows = next - table_.next_row_id;
  }

  const SnapshotRequest& request_;
  const TableMetadata& table_;
  ManifestReader& reader_;
  const Snapshot* parent_;
  Snapshot snapshot_;
  ManifestWriter writer_;
  std::vector<ManifestFile> inherited_;  // The parent's, as long as they need no rewriting.
  std::vector<ManifestFile> manifests_;
  std::vector<FilePtr> removed_;
};

}  // namespace

Snapshot WriteSnapshot(const SnapshotRequest& request, const TableMetadata& table,
                       ManifestReader& reader, ObjectStore& files) {
  return SnapshotBuilder(request, table, reader, files).Build();
}

}  // namespace tarn::iceberg
