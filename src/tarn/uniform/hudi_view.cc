#include "tarn/uniform/hudi_view.h"

#include <set>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/storage/location.h"
#include "tarn/uniform/hudi_files.h"

namespace tarn::uniform {
namespace {

using delta::DeltaTable;

constexpr std::string_view kPartitionMarker = ".hoodie_partition_metadata";

std::string ProgressFile(const DeltaTable& table) {
  return table.location() + "/.hoodie/tarn-progress";
}
std::string TimelineOf(const DeltaTable& table) { return table.location() + "/.hoodie/timeline"; }

// False if it exists.
bool TryCreate(ObjectStore& store, const std::string& location, std::string_view bytes) {
  try {
    store.PutIfAbsent(location, bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kAlreadyExists) throw;
    return false;
  }
}

std::string ReserveInstant(const DeltaTable& table, int64_t earliest_ms = 0) {
  int64_t ms = std::max(earliest_ms, table.home()->clock->NowMs());
  while (!TryCreate(*table.store(),
                    fmt::format("{}/{}.replacecommit.requested", TimelineOf(table), InstantOf(ms)),
                    ""))
    ++ms;
  return InstantOf(ms);
}

std::optional<HudiFile> AsHudiFile(const DeltaTable& table, const std::string& location) {
  const std::string folder = table.location() + "/";
  return location.starts_with(folder)
             ? ParseHudiPath(std::string_view(location).substr(folder.size()))
             : std::nullopt;
}

class TimelineWriter {
 public:
  explicit TimelineWriter(const DeltaTable& table)
      : table_(table),
        decoder_(table.DecoderFor(table.state().definition, table.definition().schema)),
        schema_(HudiSchema(table.schema())) {}

  // Returns why it cannot, or nothing. Doing it twice does no harm.
  std::string Add(const delta::Actions& commit, int64_t version) {
    if (commit.info && commit.info->operation == "RESTORE" && !commit.adds.empty())
      return "a RESTORE brought files back";
    std::map<std::string, std::vector<HudiFile>> written;
    for (const auto& add : commit.adds) {
      auto file = AsHudiFile(table_, delta::LocationOf(add->path, table_.location()));
      if (!file)
        return fmt::format("another engine added {}, whose name is not one of Hudi's", add->path);
      if (add->vector) return "another engine wrote a deletion vector";
      file->rows = decoder_.Decode(*add).file->rows;
      file->size = add->size.value_or(0);
      written[file->instant].push_back(*std::move(file));
    }
    std::vector<HudiFile> replaced;
    for (const auto& remove : commit.removes) {
      if (auto file = AsHudiFile(table_, delta::LocationOf(remove->path, table_.location())))
        replaced.push_back(*std::move(file));
    }
    if (!written.empty() || !replaced.empty() || commit.metadata)
      Complete(std::move(written), replaced, version, commit.info ? commit.info->timestamp_ms : 0);
    return "";
  }

 private:
  void Complete(std::map<std::string, std::vector<HudiFile>> written,
                std::span<const HudiFile> replaced, int64_t version, int64_t committed_ms) {
    std::set<std::string> completed;
    const std::string from =
        written.empty() ? InstantOf(table_.home()->clock->NowMs()) : written.begin()->first;
    for (const ObjectInfo& file : table_.store()->ListAfter(TimelineOf(table_), from)) {
      if (file.location.ends_with(".replacecommit"))
        completed.insert(Split(BaseName(file.location), '_')[0]);
    }
    // Readers go by the last instant, so that has to be the greatest, and has what is replaced.
    if (written.empty() || (!completed.empty() && *completed.rbegin() >= written.rbegin()->first))
      written[ReserveInstant(
          table_, completed.empty() ? 0 : TimeOfInstant(*completed.rbegin()).value_or(0) + 1)];
    for (const auto& [instant, files] : written) {
      for (const HudiFile& file : files) MarkPartition(file);
      if (completed.contains(instant)) continue;
      const bool is_last = instant == written.rbegin()->first;
      const std::string done =
          InstantOf(std::max(committed_ms, TimeOfInstant(instant).value() + 1));
      TryCreate(*table_.store(),
                fmt::format("{}/{}_{}.replacecommit", TimelineOf(table_), instant, done),
                HudiCommit(files, replaced.first(is_last ? replaced.size() : 0),
                           {{"schema", schema_}, {"delta-version", std::to_string(version)}}));
    }
  }

  // Hudi's Java readers take only a folder with this file for a partition.
  void MarkPartition(const HudiFile& file) {
    const std::string marker = fmt::format("{}/{}{}{}", table_.location(), file.partition,
                                           file.partition.empty() ? "" : "/", kPartitionMarker);
    if (!marked_.insert(marker).second || table_.store()->Stat(marker)) return;
    TryCreate(*table_.store(), marker,
              fmt::format("commitTime={}\npartitionDepth={}\n", file.instant,
                          table_.spec().fields.size()));
  }

  const DeltaTable& table_;
  delta::FileDecoder decoder_;
  std::string schema_;
  std::set<std::string> marked_;
};

}  // namespace

std::string HudiObstacle(const DeltaTable& table, const DeltaTable* before) {
  if (table.definition().IsActive(delta::setting::kDeletionVectors))
    return "it has deletion vectors turned on";
  try {
    HudiSchema(table.schema());
  } catch (const Error& error) {
    return error.what();
  }
  if (before == nullptr || before->is_blank()) return "";
  if (!HasHudiView(*before)) return "it has rows already, in files whose names are not Hudi's";
  const delta::Actions& staged = table.draft().actions();
  if (staged.info->operation == "RESTORE" && !staged.adds.empty())
    return "a RESTORE would bring back files that Hudi counts as replaced";
  bool is_kept = before->definition().metadata.partition_columns ==
                 table.definition().metadata.partition_columns;
  if (before->schema().id != table.schema().id &&
      table.definition().mapping != delta::Mapping::kNone)
    ForEachField(before->schema().fields, [&](const Field& field) {
      is_kept &= before->definition().mapping == delta::Mapping::kNone ||
                 table.schema().Find(field.id) != nullptr;
    });
  return is_kept ? "" : "its columns or partitioning would be replaced";
}

std::string HudiNameSuffix(const DeltaTable& table, Content content) {
  // A reader may list the folder of changes too, so those files get an instant that never
  // completes.
  return "_0-0-0_" + (content == Content::kData ? ReserveInstant(table) : InstantOf(0));
}

HudiProgress ReadHudiProgress(const DeltaTable& table) {
  if (!table.store()->Stat(ProgressFile(table))) return {};
  const std::string text = table.store()->Get(ProgressFile(table));
  const size_t end = std::min(text.find('\n'), text.size());
  return {ParseNumber<int64_t>(std::string_view(text).substr(0, end)),
          std::string(Trim(std::string_view(text).substr(end)))};
}

void UpdateHudiView(const DeltaTable& table) {
  constexpr int64_t kAtOnce = 256;
  HudiProgress progress = ReadHudiProgress(table);
  const int64_t head = table.state().version;
  if (!progress.obstacle.empty() || progress.version >= head) return;
  TimelineWriter timeline(table);
  int64_t reached = progress.version.value_or(-1);
  bool has_new_definition = !progress.version;
  if (!progress.version && table.past().first_replayable > 0) {
    reached = table.past().first_replayable;
    const delta::SnapshotPtr first = table.At(reached);
    progress.obstacle = timeline.Add({.metadata = first->definition->metadata,
                                      .adds = first->files,
                                      .removes = first->tombstones},
                                     reached);
  }
  while (progress.obstacle.empty() && reached < head) {
    std::vector<delta::Actions> commits;
    try {
      commits = table.log().Read(reached + 1, std::min(head, reached + kAtOnce));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      // Unless another process has taken the view past them meanwhile.
      if (ReadHudiProgress(table).version > reached) return;
      progress.obstacle = "its log was cleaned up before the view had followed it";
    }
    for (const delta::Actions& commit : commits) {
      has_new_definition |= commit.metadata.has_value();
      progress.obstacle = timeline.Add(commit, reached + 1);
      if (!progress.obstacle.empty()) break;
      ++reached;
    }
  }
  if (has_new_definition)
    table.store()->Overwrite(table.location() + "/.hoodie/hoodie.properties",
                             HudiProperties(table));
  table.store()->Overwrite(ProgressFile(table), fmt::format("{}\n{}", reached, progress.obstacle));
}

std::vector<std::string> HudiViewFiles(const DeltaTable& table) {
  std::vector<std::string> files;
  if (ReadHudiProgress(table).version >= table.state().version) return files;
  for (ObjectInfo& file : table.store()->List(table.location())) {
    if (ParseHudiPath(BaseName(file.location))) files.push_back(std::move(file.location));
  }
  return files;
}

void SweepHudiMarkers(const DeltaTable& table) {
  std::set<std::string> live;
  for (const auto& file : table.state().files)
    live.insert(ParentOf(delta::LocationOf(file->path, table.location())));
  for (const ObjectInfo& file : table.store()->List(table.location())) {
    if (BaseName(file.location) == kPartitionMarker && !live.contains(ParentOf(file.location)))
      table.store()->Delete(file.location);
  }
}

}  // namespace tarn::uniform
