#include "tarn/iceberg/file_graph.h"

#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/base/problems.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/manifest_writer.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/storage/location.h"

namespace tarn::iceberg {
namespace {

bool IsTableMetadataName(std::string_view file) {
  return file.ends_with(".metadata.json") || file.ends_with(".metadata.json.gz");
}

class IcebergGraph final : public FileGraph {
 public:
  explicit IcebergGraph(const IcebergTable& table)
      : table_(table), metadata_(table.metadata()), reader_(table.home()->manifests) {}

  std::string metadata_folder() const override {
    return MetadataFolder(metadata_.properties, table_.location());
  }

  std::vector<std::string> Roots() const override {
    std::vector<std::string> roots = {table_.base().file, metadata_folder() + "/version-hint.text"};
    for (const MetadataLogEntry& entry : metadata_.metadata_log) roots.push_back(entry.file);
    ForEachStatistics([&](SnapshotId snapshot, const std::string& path) {
      if (metadata_.FindSnapshot(snapshot) == nullptr) roots.push_back(path);
    });
    return roots;
  }

  // Java can be told to summarise each snapshot by partition.
  std::vector<std::string> RootsQuoting(std::span<const SnapshotId> snapshots) const override {
    const bool quotes = std::ranges::any_of(Chosen(snapshots), [](const Snapshot* snapshot) {
      const auto next = snapshot->summary.lower_bound("partitions.");
      return next != snapshot->summary.end() && next->first.starts_with("partitions.");
    });
    if (!quotes) return {};
    std::vector<std::string> files = {table_.base().file};
    for (const MetadataLogEntry& entry : metadata_.metadata_log) files.push_back(entry.file);
    return files;
  }

  void Visit(std::span<const SnapshotId> snapshots, const FileVisitor& visitor,
             bool may_be_missing) const override {
    const auto attempt = [&](const auto& read) {
      try {
        read();
      } catch (const Error& error) {
        if (!may_be_missing || error.kind() != ErrorKind::kNotFound) throw;
      }
    };
    std::unordered_set<std::string> seen;
    for (const Snapshot* snapshot : Chosen(snapshots)) {
      std::vector<ManifestFile> manifests;
      attempt([&] { manifests = reader_.List(*snapshot); });
      if (!snapshot->manifest_list.empty()) visitor.metadata(snapshot->manifest_list);
      for (const ManifestFile& manifest : manifests) {
        if (!seen.insert(manifest.path).second) continue;
        visitor.metadata(manifest.path);
        attempt([&] {
          for (const Entries entries = WholeEntries(manifest);
               const ManifestEntry& entry : *entries)
            visitor.content(entry.file, entry.is_live());
        });
      }
    }
    ForEachStatistics([&](SnapshotId snapshot, const std::string& path) {
      if (std::ranges::contains(snapshots, snapshot)) visitor.metadata(path);
    });
  }

  std::set<SnapshotId> SnapshotsNaming(
      const std::function<bool(const DataFile&)>& test) const override {
    std::unordered_map<std::string, bool> verdicts;
    const auto names_one = [&](const ManifestFile& manifest) {
      const auto [verdict, is_new] = verdicts.try_emplace(manifest.path);
      if (is_new) {
        verdict->second = std::ranges::any_of(
            *WholeEntries(manifest), [&](const ManifestEntry& entry) { return test(*entry.file); });
      }
      return verdict->second;
    };
    std::set<SnapshotId> found;
    for (const auto& snapshot : metadata_.snapshots) {
      if (std::ranges::any_of(reader_.List(*snapshot), names_one)) found.insert(snapshot->id);
    }
    return found;
  }

  MetadataCounts Count(SnapshotId snapshot) const override {
    MetadataCounts counts;
    std::set<std::pair<bool, int>> kinds;
    for (const ManifestFile& manifest : reader_.List(*metadata_.FindSnapshot(snapshot))) {
      ++counts.manifests;
      if (manifest.has_deletes) counts.delete_files += manifest.live_files().value_or(0);
      if (manifest.live_files() != 0 && IsSmall(manifest, metadata_))
        counts.surplus_manifests += !kinds.emplace(manifest.has_deletes, manifest.spec_id).second;
    }
    return counts;
  }

  std::vector<std::string> Explain(std::span<const std::string> files) const override {
    std::unordered_set<std::string> known;
    for (const std::string& root : Roots()) known.insert(table_.Locate(root));
    const auto& log = metadata_.metadata_log;
    const int64_t log_start = log.empty() ? metadata_.last_updated_ms : log.front().timestamp_ms;
    std::vector<std::string> superseded;
    for (const std::string& file : files) {
      const std::string inside =
          file.substr(std::min(file.size(), Canonical(table_.location()).size()));
      if (inside.contains("/_delta_log/") || inside.contains("/.hoodie/"))
        throw Unexplained(file, "belongs to a table of another format");
      if (!IsTableMetadataName(file) || known.contains(file)) continue;
      const auto other = ReadIfWhole(file);
      if (!other) continue;
      if (!EqualsIgnoreCase(other->uuid, metadata_.uuid))
        throw Unexplained(file, "belongs to another table");
      // A commit that lost its race follows a version that the catalog knows. A fork goes on.
      const MetadataLogEntry* parent =
          other->metadata_log.empty() ? nullptr : &other->metadata_log.back();
      const bool is_ahead =
          parent != nullptr ? table_.Locate(parent->file) == table_.Locate(table_.base().file) ||
                                  (parent->timestamp_ms > log_start &&
                                   !known.contains(table_.Locate(parent->file)))
                            : other->last_updated_ms > metadata_.last_updated_ms;
      if (is_ahead) throw Unexplained(file, "is of a commit that the catalog does not know");
      if (other->last_updated_ms <= log_start) superseded.push_back(file);
    }
    return superseded;
  }

 private:
  std::vector<const Snapshot*> Chosen(std::span<const SnapshotId> snapshots) const {
    const std::unordered_set<SnapshotId> ids(snapshots.begin(), snapshots.end());
    std::vector<const Snapshot*> chosen;
    for (const auto& snapshot : metadata_.snapshots) {
      if (ids.contains(snapshot->id)) chosen.push_back(snapshot.get());
    }
    return chosen;
  }

  // A manifest that is cut between two blocks still parses, and its lost files would look like
  // orphans.
  Entries WholeEntries(const ManifestFile& manifest) const {
    Entries entries = reader_.Read(manifest, metadata_);
    if (std::ranges::count_if(*entries, &ManifestEntry::is_live) <
        manifest.live_files().value_or(0))
      throw Corrupt("{} lists fewer files than its manifest list records", manifest.path);
    return entries;
  }

  void ForEachStatistics(const std::function<void(SnapshotId, const std::string&)>& visit) const {
    for (const char* list : {"statistics", "partition-statistics"}) {
      if (!metadata_.extras.contains(list)) continue;
      for (const Json& item : Json::parse(metadata_.extras.at(list)))
        visit(item.value("snapshot-id", SnapshotId{-1}),
              item.at("statistics-path").get<std::string>());
    }
  }

  // Null for what a crash left half written, or a later commit has deleted.
  std::shared_ptr<const TableMetadata> ReadIfWhole(const std::string& file) const {
    try {
      return ReadMetadata(*table_.store(), file).metadata;
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      return nullptr;
    }
  }

  Error Unexplained(const std::string& file, std::string_view cause) const {
    return Conflict("deleted nothing from {}: {} {}", table_.name().ToString(), file, cause)
        .Hint(
            "make sure that no other table or catalog uses this folder; if a crashed commit left "
            "that file, remove it");
  }

  const IcebergTable& table_;
  const TableMetadata& metadata_;
  ManifestReader& reader_;
};

}  // namespace

std::unique_ptr<FileGraph> GraphOf(const IcebergTable& table) {
  return std::make_unique<IcebergGraph>(table);
}

}  // namespace tarn::iceberg
