// Which files a Delta table's log leads to.
#include <ranges>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/delta/delta_table.h"
#include "tarn/delta/log_cleanup.h"
#include "tarn/delta/protocol.h"
#include "tarn/storage/location.h"

namespace tarn::delta {
namespace {

class DeltaGraph final : public FileGraph {
 public:
  explicit DeltaGraph(const DeltaTable& table)
      : table_(table), log_(table.log()), past_(table.past()), first_(past_.FirstRetained()) {}

  std::string metadata_folder() const override { return log_.folder(); }
  std::vector<std::string> swept_folders() const override { return {kChangesFolder}; }

  std::vector<std::string> Roots() const override {
    const std::vector<ObjectInfo> listing = log_.store().List(log_.folder());
    const auto obsolete = Obsolete(listing) | std::ranges::to<std::unordered_set>();
    std::vector<std::string> roots = table_.home()->views->Files(table_);
    for (const ObjectInfo& file : listing) {
      if (!obsolete.contains(file.location)) roots.push_back(file.location);
    }
    return roots;
  }

  std::map<std::string, int64_t> RemovalTimes() const override {
    std::map<std::string, int64_t> times;
    const FileDecoder decoder =
        table_.DecoderFor(table_.state().definition, table_.definition().schema);
    for (const FileActionPtr& tombstone : table_.state().tombstones) {
      Report(decoder, {.path = tombstone->path, .vector = tombstone->vector},
             [&](const FilePtr& file) {
               times[file->path] = std::max(times[file->path], tombstone->time_ms);
             });
    }
    return times;
  }

  std::vector<std::string> Leftovers() const override {
    std::vector<std::string> files;
    for (ObjectInfo& file : table_.store()->List(table_.location())) {
      const std::string_view inside =
          std::string_view(file.location).substr(table_.location().size());
      if (IsWithin(inside, kLogFolder) || inside.starts_with("/.hoodie/") ||
          inside.ends_with("/.hoodie_partition_metadata") || IsViewMetadata(inside))
        files.push_back(std::move(file.location));
    }
    return files;
  }

  std::vector<std::string> LastingQuotes() const override {
    const std::string timeline = table_.location() + "/.hoodie";
    const bool quotes =
        table_.spec().is_partitioned() && table_.store()->Stat(timeline + "/hoodie.properties");
    return quotes ? std::vector{timeline} : std::vector<std::string>();
  }

  // An erasure's commit deals with the log.
  std::vector<std::string> RootsQuoting(std::span<const SnapshotId>) const override { return {}; }

  void Visit(std::span<const SnapshotId> snapshots, const FileVisitor& visitor,
             bool) const override {
    const auto wanted = snapshots | std::ranges::to<std::set>();
    for (auto next = wanted.begin(); next != wanted.end();) {
      const int64_t first = *next;
      int64_t last = first;
      for (++next; next != wanted.end() && *next == last + 1; ++next) ++last;
      Walk(first, last,
           [&](int64_t, const FilePtr& file, bool is_live) { visitor.content(file, is_live); });
    }
  }

  std::set<SnapshotId> SnapshotsNaming(
      const std::function<bool(const DataFile&)>& test) const override {
    // A log is cumulative, so all versions before the last that names a file count.
    int64_t last = -1;
    const int64_t head = table_.state().version;
    Walk(first_, head, [&](int64_t version, const FilePtr& file, bool) {
      if (version > last && test(*file)) last = version;
    });
    std::set<SnapshotId> found;
    for (int64_t version = first_; version <= last; ++version) found.insert(version);
    return found;
  }

  MetadataCounts Count(SnapshotId snapshot) const override {
    const SnapshotPtr state = table_.At(snapshot);
    return {.delete_files = std::ranges::count_if(
                state->files, [](const FileActionPtr& file) { return file->vector.has_value(); })};
  }

  std::vector<std::string> Explain(std::span<const std::string> files) const override {
    const std::string location = Canonical(table_.location());
    for (const std::string& file : files) {
      const std::string inside = file.substr(std::min(file.size(), location.size()));
      const bool is_other_log = inside.contains(std::string(kLogFolder) + "/") &&
                                !inside.starts_with(std::string(kLogFolder) + "/");
      if (is_other_log || (inside.ends_with(".metadata.json") && !IsViewMetadata(inside)))
        throw Conflict(
            "deleted nothing: {} belongs to another table, or to another engine's view of this one",
            file)
            .Hint("move it out of the table's folder");
    }
    return Obsolete(log_.store().List(log_.folder()));
  }

 private:
  using Visitor = std::function<void(int64_t version, const FilePtr&, bool is_live)>;

  // Of this table's Iceberg view, now or earlier. `inside` is a path below the table's folder.
  bool IsViewMetadata(std::string_view inside) const {
    return inside.starts_with("/metadata/v") && inside.ends_with(".metadata.json") &&
           HasFeature(table_.definition().protocol, "icebergCompatV2");
  }

  static void Report(const FileDecoder& decoder, const FileAction& action,
                     const std::function<void(const FilePtr&)>& report,
                     Content content = Content::kData) {
    const FileTask task = decoder.Decode(action, content);
    report(task.file);
    if (!task.deletes.empty() && !task.deletes[0]->is_inline()) report(task.deletes[0]);
  }

  // The files of version `first`, and those that the commits from it to `last` name. The oldest
  // retained version stands for those before it too, whose files the log only remembers.
  void Walk(int64_t first, int64_t last, const Visitor& visit) const {
    constexpr int64_t kAtOnce = 512;
    const int64_t start = first == first_ ? std::min(first, past_.first_replayable) : first;
    const SnapshotPtr base = table_.At(start);
    DefinitionPtr definition = base->definition;
    FileDecoder decoder = table_.DecoderFor(definition, definition->schema);
    const auto report = [&](int64_t version, std::span<const FileActionPtr> actions, bool is_live,
                            Content content = Content::kData) {
      for (const FileActionPtr& action : actions)
        Report(
            decoder, *action,
            [&](const FilePtr& file) {
              visit(std::max(version, first), file, is_live && version >= first);
            },
            content);
    };
    if (start < first) report(start, base->files, false);
    for (int64_t version = log_.store().Stat(log_.CommitFile(start)) ? start : start + 1;
         version <= last;) {
      for (const Actions& commit : log_.Read(version, std::min(last, version + kAtOnce - 1))) {
        // Files leave under the definition that they came with.
        if (version > start) report(version, commit.removes, false);
        if (commit.metadata || commit.protocol) {
          definition =
              std::make_shared<const Definition>(commit.protocol.value_or(definition->protocol),
                                                 commit.metadata.value_or(definition->metadata));
          decoder = table_.DecoderFor(definition, definition->schema);
        }
        report(version, commit.adds, true);
        report(version++, commit.changes, true, Content::kChanges);
      }
    }
    // The last version follows from the others. Asking for it too guards the current rows.
    for (const int64_t version : std::set{first, last}) {
      const SnapshotPtr state = table_.At(version);
      decoder = table_.DecoderFor(state->definition, state->definition->schema);
      report(version, state->files, true);
    }
  }

  std::vector<std::string> Obsolete(std::span<const ObjectInfo> listing) const {
    if (!GetFlag(table_.properties(), setting::kLogCleanup, true)) return {};
    const int64_t now_ms = table_.home()->clock->NowMs();
    const int64_t cutoff_ms = now_ms - LogRetentionMs(table_.properties());
    int64_t first_kept = -1;
    for (const EventPtr& event : past_.events) {
      if (event->version.id <= first_ && event->version.timestamp_ms <= cutoff_ms)
        first_kept = event->version.id;
    }
    return ObsoleteLogFiles(log_, listing, first_kept, now_ms);
  }

  const DeltaTable& table_;
  const Log& log_;
  const History& past_;
  int64_t first_;
};

}  // namespace

std::unique_ptr<FileGraph> DeltaTable::files() const { return std::make_unique<DeltaGraph>(*this); }

}  // namespace tarn::delta
