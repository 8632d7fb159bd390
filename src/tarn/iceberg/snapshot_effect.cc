#include "tarn/iceberg/snapshot_effect.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tarn::iceberg {
namespace {

// Another writer may leave out statistics when it copies an entry, which hides no row.
bool IsCopyOf(const DataFile& copy, const DataFile& file) {
  const auto facts = [](const DataFile& f) {
    return std::tie(f.content, f.format, f.spec_id, f.partition, f.rows, f.size, f.sequence,
                    f.equality_ids, f.referenced_file, f.content_size);
  };
  if (facts(copy) != facts(file) || (file.first_row_id && copy.first_row_id != file.first_row_id))
    return false;
  return std::ranges::all_of(copy.stats, [&](const ColumnStats& stats) {
    const ColumnStats* old = file.FindStats(stats.field);
    return old != nullptr && *old == stats;
  });
}

bool HasTrueCounts(const ManifestFile& manifest, const std::vector<ManifestEntry>& entries) {
  ManifestFile counted = manifest;
  counted.Count(entries);
  return !manifest.live_files() || counted.files == manifest.files;
}

}  // namespace

SnapshotEffect EffectOf(const Snapshot& snapshot, const TableMetadata& table,
                        ManifestReader& reader) {
  std::map<std::string, ManifestFile> gone;
  if (const Snapshot* parent = table.FindSnapshot(snapshot.parent)) {
    for (const ManifestFile& manifest : reader.List(*parent)) gone[manifest.path] = manifest;
  }
  std::vector<ManifestFile> written = reader.List(snapshot);
  std::erase_if(written, [&](const ManifestFile& manifest) {
    return gone.contains(manifest.path) && gone[manifest.path] == manifest &&
           gone.erase(manifest.path) > 0;
  });
  std::map<std::string, FilePtr> expected;
  for (const auto& [path, manifest] : gone) {
    for (const Entries entries = reader.Read(manifest, table);
         const ManifestEntry& entry : *entries) {
      if (entry.is_live()) expected[entry.file->Identity()] = entry.file;
    }
  }
  SnapshotEffect effect;
  for (const ManifestFile& manifest : written) {
    const Entries entries = reader.Read(manifest, table);
    effect.only_adds_rows &= HasTrueCounts(manifest, *entries);
    for (const ManifestEntry& entry : *entries) {
      const DataFile& file = *entry.file;
      const bool is_data = file.content == Content::kData;
      const auto old = expected.extract(file.Identity());
      if (!old) effect.new_files.push_back(file.path);
      effect.only_adds_rows &= entry.is_live() && is_data != manifest.has_deletes &&
                               (old ? IsCopyOf(file, *old.mapped()) : is_data);
    }
  }
  effect.only_adds_rows &= expected.empty();
  return effect;
}

}  // namespace tarn::iceberg
