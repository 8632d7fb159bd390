// What a Delta table tells. Staging is in staging.cc.
#include "tarn/delta/delta_table.h"

#include <ranges>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"
#include "tarn/delta/deletion_vectors.h"
#include "tarn/storage/location.h"
#include "tarn/table/listings.h"

namespace tarn::delta {
namespace {

// Moves out the tasks whose file is not among `others`.
std::vector<FileTask> TakeUnpaired(std::vector<FileTask>& tasks, std::span<const FileTask> others) {
  std::set<std::string_view> paths;
  for (const FileTask& other : others) paths.insert(other.file->path);
  const auto unpaired = std::ranges::stable_partition(
      tasks, [&](const FileTask& task) { return paths.contains(task.file->path); });
  std::vector<FileTask> taken(unpaired.begin(), unpaired.end());
  tasks.erase(unpaired.begin(), unpaired.end());
  return taken;
}

}  // namespace

DeltaTable::DeltaTable(std::shared_ptr<Home> home, SnapshotPtr base)
    : home_(std::move(home)), draft_(std::move(base)) {}

// A copy of a table has the same id.
std::string DeltaTable::id() const {
  return is_registered() ? definition().metadata.id + " " + Canonical(location())
                         : definition().metadata.id;
}

std::string DeltaTable::Locate(const std::string& path) const { return Canonical(path); }

const PartitionSpec& DeltaTable::Spec(int id) const {
  if (id == spec().id) return spec();
  const std::scoped_lock lock(home_->mutex);
  return home_->specs.at(id);
}

std::shared_ptr<const Schema> DeltaTable::SchemaWith(FieldId field) const {
  return schema().Find(field) != nullptr ? definition().schema : nullptr;
}

Properties DeltaTable::ImpliedProperties() const {
  const Protocol& protocol = definition().protocol;
  Properties implied = {{std::string(setting::kReaderVersion), std::to_string(protocol.reader)},
                        {std::string(setting::kWriterVersion), std::to_string(protocol.writer)}};
  for (const std::string& feature : protocol.writer_features)
    implied[std::string(setting::kFeaturePrefix) + feature] = "supported";
  return implied;
}

WriteRules DeltaTable::rules() const {
  return {.takes_position_deletes = definition().IsActive(setting::kDeletionVectors),
          .takes_equality_deletes = false,
          .copies_by_default = false,
          .commits_alone = true,
          .records_changes = definition().IsActive(setting::kChangeFeed),
          .constraints = definition().Constraints(),
          .file_retention_ms = FileRetentionMs(properties()),
          .history_retention_ms = LogRetentionMs(properties())};
}

std::vector<std::pair<std::string, std::string>> DeltaTable::Facts() const {
  const Protocol& protocol = definition().protocol;
  std::vector<std::pair<std::string, std::string>> facts = {
      {"format", std::string(kFormat)},
      {"format_version", fmt::format("reader {}, writer {}", protocol.reader, protocol.writer)},
      {"uuid", definition().metadata.id},
      {"location", location()},
      {"metadata_location", log().folder()}};
  std::ranges::move(home_->views->Facts(*this), std::back_inserter(facts));
  return facts;
}

const History& DeltaTable::past() const {
  std::call_once(lazy_->has_past, [&] {
    if (draft_.base()->version >= 0) lazy_->past = log().HistoryUpTo(draft_.base()->version);
  });
  return lazy_->past;
}

std::vector<Version> DeltaTable::versions() const {
  std::vector<Version> retained;
  for (const int64_t first = past().FirstRetained(); const EventPtr& event : past().events) {
    if (event->version.id >= first) retained.push_back(event->version);
  }
  if (draft_.actions().info)
    retained.push_back(
        Summarize(draft_.version(), draft_.actions(), home_->clock->NowMs())->version);
  return retained;
}

std::vector<Version> DeltaTable::history() const {
  std::vector<Version> all;
  for (const EventPtr& event : past().events)
    all.emplace_back(event->version).operation = event->operation;
  return all;
}

SnapshotPtr DeltaTable::At(int64_t version) const {
  if (version == state().version) return draft_.state();
  return version == draft_.base()->version ? draft_.base() : log().At(version);
}

ReadPoint DeltaTable::Resolve(const AsOf& when) const {
  const auto at = [&](SnapshotId version) -> ReadPoint {
    if (version != state().version &&
        (version > state().version || version < past().FirstRetained()))
      throw NotFound("{} has no snapshot {}", name().ToString(), version)
          .Hint("it retains the versions {} to {}", past().FirstRetained(), state().version);
    const SnapshotPtr snapshot = At(version);
    snapshot->definition->RequireReadable(name());
    return {version, snapshot->definition->schema};
  };
  const auto by_time = [&](AtTime time) {
    const std::vector<Version> retained = versions();
    const auto after = std::ranges::upper_bound(retained, time.ms, {}, &Version::timestamp_ms);
    if (after != retained.begin()) return at(std::prev(after)->id);
    throw NotFound("{} has no snapshot at or before {}Z", name().ToString(),
                   FormatTimestamp(time.ms, 1000))
        .Hint("its history starts at {}Z", FormatTimestamp(retained.at(0).timestamp_ms, 1000));
  };
  const auto by_ref = [&](const std::string& ref) {
    if (ref == kMainBranch) return at(state().version);
    throw NotFound("{} has no branch or tag \"{}\"", name().ToString(), ref)
        .Hint("a Delta table has only version numbers");
  };
  return std::visit(Overloaded{at, by_time, by_ref}, when);
}

bool DeltaTable::has_bookmarks() const {
  const auto first = state().transactions.lower_bound(std::string(kBookmarkPrefix));
  return first != state().transactions.end() && first->first.starts_with(kBookmarkPrefix);
}

std::optional<Bookmark> DeltaTable::BookmarkOf(const std::string& source) const {
  return ReadBookmark(state(), source, [this]() -> const History& { return past(); });
}

FileDecoder DeltaTable::DecoderFor(const DefinitionPtr& of,
                                   std::shared_ptr<const Schema> schema) const {
  FileDecoder decoder(of, std::move(schema), location(), log().threads());
  const std::scoped_lock lock(home_->mutex);
  home_->specs.try_emplace(decoder.spec().id, decoder.spec());
  return decoder;
}

ScanPlan DeltaTable::Plan(const ReadPoint& point, const Predicate& filter) const {
  if (!point.snapshot) return {};
  const SnapshotPtr snapshot = At(*point.snapshot);
  snapshot->definition->RequireReadable(name());
  ScanPlan plan{
      DecoderFor(snapshot->definition, point.schema).Plan(snapshot->files, filter, *store()),
      std::ssize(snapshot->files)};
  for (const FileActionPtr& file : snapshot->files) plan.total_bytes += file->size.value_or(0);
  return plan;
}

FileChanges DeltaTable::ChangesOf(const Version& version,
                                  const std::shared_ptr<const Schema>& schema) const {
  const SnapshotPtr before = version.parent ? At(*version.parent) : nullptr;
  const SnapshotPtr after = At(version.id);
  if (!after->definition->IsActive(setting::kChangeFeed)) {
    const Error missing = Invalid("the change data feed of {} was not on at version {}",
                                  name().ToString(), version.id);
    int64_t first = version.id + 1;
    while (first <= state().version && !At(first)->definition->IsActive(setting::kChangeFeed))
      ++first;
    if (first > state().version)
      throw missing.Hint("turn it on for later versions with SET TBLPROPERTIES ('{}'='true')",
                         setting::kChangeFeed);
    throw Invalid("{}: the first available version is {}", missing.what(), first)
        .Hint("start from there");
  }
  const bool is_staged = after == draft_.state() && draft_.actions().info;
  const Actions commit = is_staged ? draft_.actions() : log().Read(version.id, version.id)[0];
  const FileDecoder decoder = DecoderFor(after->definition, schema);
  if (!commit.changes.empty())
    return {.recorded = decoder.Plan(commit.changes, {}, *store(), Content::kChanges)};
  std::set<std::string> removed;
  for (const FileActionPtr& file : commit.removes) {
    if (file->changes_data) removed.insert(file->Key());
  }
  FileChanges changes{.after =
                          decoder.Plan(commit.adds | std::views::filter(&FileAction::changes_data) |
                                           std::ranges::to<std::vector>(),
                                       {}, *store())};
  if (!removed.empty() && before) {
    const auto was_removed = [&](const FileActionPtr& file) {
      return removed.contains(file->Key());
    };
    changes.before =
        DecoderFor(before->definition, schema)
            .Plan(before->files | std::views::filter(was_removed) | std::ranges::to<std::vector>(),
                  {}, *store());
  }
  // A restore swaps files for copies of them. Otherwise only a file that is on both sides has kept
  // rows.
  if (commit.info && commit.info->operation == "RESTORE") return changes;
  changes.deleted = TakeUnpaired(changes.before, changes.after);
  changes.inserted = TakeUnpaired(changes.after, changes.before);
  return changes;
}

RowSet DeltaTable::DeletedPositions(const FileTask& task) const {
  if (task.deletes.empty()) return {};
  const DataFile& vector = *task.deletes[0];
  return Reading(vector.is_inline() ? task.file->path : vector.path,
                 [&] { return ReadVector(*store(), vector); });
}

std::optional<Listing> DeltaTable::Inspect(std::string_view what, const ReadPoint& point) const {
  if (what == "snapshots")
    return listing::Snapshots(versions(), [](SnapshotId) { return Value(); });
  if (what == "history")
    return listing::History(versions(), IdsOf(versions()) | std::ranges::to<std::set>());
  if (what == "refs") return listing::Refs(refs());
  if (what == "properties") return listing::OfProperties(properties());
  if (what != "files" && what != "data_files" && what != "delete_files" && what != "partitions")
    return std::nullopt;
  const SnapshotPtr snapshot = At(point.snapshot.value());
  snapshot->definition->RequireReadable(name());
  std::vector<std::pair<FileActionPtr, bool>> rows;  // With whether its deletion vector is meant.
  for (const FileActionPtr& file : snapshot->files) {
    if (what != "delete_files") rows.emplace_back(file, false);
    if (what != "data_files" && file->vector) rows.emplace_back(file, true);
  }
  const size_t count = rows.size();
  const FileDecoder decoder = DecoderFor(snapshot->definition, point.schema);
  const PartitionSpecs specs = {{decoder.spec().id, decoder.spec()}};
  listing::FileAt file_at = [decoder, rows = std::move(rows), store = store()](size_t row,
                                                                               bool with_bounds) {
    const FileTask task = decoder.Counted(*rows[row].first, *store, Content::kData, with_bounds);
    return rows[row].second ? task.deletes.at(0) : task.file;
  };
  if (what != "partitions") return listing::Files(specs, count, std::move(file_at));
  std::vector<FilePtr> live(count);
  for (size_t row = 0; row < count; ++row) live[row] = file_at(row, false);
  return listing::Partitions(specs, live, versions());
}

}  // namespace tarn::delta
