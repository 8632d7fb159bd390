// Copies an Iceberg table. Its paths are absolute, so each file that holds one is written again.
#include <ranges>

#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/manifest_copy.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/puffin.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/storage/mirror.h"

namespace tarn::iceberg {
namespace {

// They name the source's folders and tiers.
bool StaysWithSource(std::string_view key) {
  return (key.starts_with("write.") && key.ends_with(".path")) ||
         key == property::kExtraLocations || key.starts_with(property::kTiering);
}

class Replicator {
 public:
  Replicator(const IcebergTable& table, Mirror& mirror)
      : table_(table),
        source_(*table.store()),
        mirror_(mirror),
        move_([this](const std::string& path) { return mirror_.PlaceOf(table_.Locate(path)); }) {}

  // Each file follows all that it names, so that an interrupted run leaves nothing half usable.
  std::string Run() {
    const StoredMetadata previous = Previous();
    CopyContent();
    TableMetadata copy = table_.metadata();
    copy.location = mirror_.folder();
    copy.metadata_log.clear();
    std::erase_if(copy.properties, [](const auto& entry) { return StaysWithSource(entry.first); });
    for (auto& snapshot : copy.snapshots) snapshot = CopySnapshot(*snapshot);
    CopyStatistics(copy.extras);
    const std::string text = ToJsonText(copy);
    if (previous.json && *previous.json == text && mirror_.Keep(previous.file))
      return previous.file;
    std::string file = MetadataFolder({}, copy.location) + "/" + NextMetadataName(previous.file);
    mirror_.Overwrite(file, text);
    return file;
  }

 private:
  // A copy lists no earlier metadata, and any engine's commit does.
  StoredMetadata Previous() const {
    StoredMetadata newest;
    for (const std::string& file : mirror_.files() | std::views::keys) {
      if (!file.contains(".metadata.json") || file.ends_with(".crc")) continue;
      newest = ReadMetadata(mirror_, file);
      if (!newest.metadata->metadata_log.empty() || newest.metadata->uuid != table_.metadata().uuid)
        throw mirror_.Diverged();
    }
    return newest;
  }

  void CopyContent() {
    std::map<std::string, int64_t> plain;
    std::map<std::string, FilePtr> with_paths;
    const auto note = [&](const FilePtr& file, bool is_live) {
      if (!is_live) return;
      if (file->content == Content::kPositionDeletes) {
        with_paths[file->path] = file;
      } else {
        plain[table_.Locate(file->path)] = file->size;
      }
    };
    table_.files()->Visit(IdsOf(table_.versions()), {[](const std::string&) {}, note});
    mirror_.Copy(plain);
    for (const auto& [path, file] : with_paths) {
      if (!mirror_.Keep(move_(path))) Reading(path, [&] { RewriteDeletes(*file); });
    }
  }

  void RewriteDeletes(const DataFile& file) {
    if (file.is_deletion_vector())
      return mirror_.Overwrite(move_(file.path), WithMovedTargets(source_.Get(file.path), move_));
    CopyPositionDeletes(source_, file, move_, mirror_);
  }

  std::optional<RewrittenFile> Rewritten(const ManifestEntry& entry) {
    const DataFile& file = *entry.file;
    if (file.content != Content::kPositionDeletes || !entry.is_live()) return std::nullopt;
    RewrittenFile rewritten{mirror_.files().at(move_(file.path)).size};
    if (const auto only = file.OnlyTarget()) {
      rewritten.targets = {move_(*only), move_(*only)};
    } else {
      if (!targets_.contains(file.path))
        targets_[file.path] = RangeOfTargets(mirror_, move_(file.path));
      rewritten.targets = targets_[file.path];
    }
    return rewritten;
  }

  int64_t CopyManifest(const ManifestFile& manifest) {
    const std::string place = move_(manifest.path);
    if (!mirror_.Keep(place)) {
      const Entries entries = table_.home()->manifests.Read(manifest, table_.metadata());
      mirror_.Overwrite(place, MovedManifest(source_.Get(manifest.path), move_, [&](size_t entry) {
                          return Rewritten(entries->at(entry));
                        }));
    }
    return mirror_.files().at(place).size;
  }

  std::shared_ptr<const Snapshot> CopySnapshot(Snapshot snapshot) {
    std::vector<int64_t> lengths;
    for (const ManifestFile& manifest : table_.home()->manifests.List(snapshot))
      lengths.push_back(CopyManifest(manifest));
    for (std::string& manifest : snapshot.manifests) manifest = move_(manifest);
    if (const std::string list = snapshot.manifest_list; !list.empty()) {
      snapshot.manifest_list = move_(list);
      if (!mirror_.Keep(snapshot.manifest_list))
        mirror_.Overwrite(snapshot.manifest_list,
                          MovedManifestList(source_.Get(list), move_,
                                            [&](size_t manifest) { return lengths.at(manifest); }));
    }
    return std::make_shared<const Snapshot>(std::move(snapshot));
  }

  void CopyStatistics(Extras& extras) {
    for (const char* list : {"statistics", "partition-statistics"}) {
      if (!extras.contains(list)) continue;
      Json items = Json::parse(extras[list]);
      for (Json& item : items) {
        const std::string path = item.at("statistics-path");
        mirror_.Copy({{table_.Locate(path), item.value("file-size-in-bytes", int64_t{0})}});
        item["statistics-path"] = move_(path);
      }
      extras[list] = items.dump();
    }
  }

  const IcebergTable& table_;
  ObjectStore& source_;
  Mirror& mirror_;
  const PathMap move_;
  std::map<std::string, std::pair<std::string, std::string>> targets_;  // By delete file.
};

}  // namespace

std::string IcebergTable::CopyTo(Mirror& mirror) const { return Replicator(*this, mirror).Run(); }

}  // namespace tarn::iceberg
