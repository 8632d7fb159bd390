#include "tarn/maintenance/traces.h"

#include <ranges>

#include "tarn/base/error.h"
#include "tarn/table/pruning.h"

namespace tarn {

namespace {

// Whether a name means the same column in both.
bool IsOneEra(const Schema& a, const Schema& b) {
  bool shares = false;
  bool differs = false;
  ForEachField(a.fields, [&](const Field& field) {
    shares |= b.Find(field.id) != nullptr;
    const Field* namesake = b.Find(a.PathOf(field.id));
    differs |= namesake != nullptr && namesake->id != field.id;
  });
  return shares && !differs;
}

// Position deletes may repeat the deleted rows. Those of one data file go with it anyway.
bool MayQuoteRows(const DataFile& deletes) {
  if (deletes.content != Content::kPositionDeletes)
    return deletes.content == Content::kEqualityDeletes;
  return !deletes.OnlyTarget() &&
         (deletes.stats.empty() || std::ranges::any_of(deletes.stats, [](const ColumnStats& stats) {
            return stats.field != hidden::kDeletedPath && stats.field != hidden::kDeletedPosition;
          }));
}

}  // namespace

Traces::Traces(Job& job, std::string condition, bool reads_data)
    : job_(job), condition_(std::move(condition)), reads_data_(reads_data) {
  const auto schema = job.table()->Head().schema;
  searches_.push_back({schema, RowSearch(job.engine(), job.table(), schema, condition_)});
}

const RowSearch& Traces::SearchFor(const std::shared_ptr<const Schema>& schema) {
  for (const Era& era : searches_) {
    if (IsOneEra(*schema, *era.schema)) return era.search;
  }
  try {
    return searches_
        .emplace_back(schema, RowSearch(job_.engine(), job_.table(), schema, condition_))
        .search;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput && error.kind() != ErrorKind::kNotFound) throw;
    // Where the condition's columns did not exist, all is as if they were null.
    return search();
  }
}

void Traces::Update() {
  const TablePtr table = job_.table();
  std::map<const RowSearch*, std::vector<SnapshotId>> fresh;
  for (const Version& version : table->versions()) {
    if (!seen_snapshots_.insert(version.id).second) continue;
    const RowSearch& own = SearchFor(table->Resolve(version.id).schema);
    fresh[&own].push_back(version.id);
    // The head is read with the current schema too.
    if (&own != &search() && version.id == table->Head().snapshot)
      fresh[&search()].push_back(version.id);
  }
  // Oldest first, since a file belongs to the era that added it.
  for (const Era& era : searches_ | std::views::drop(1)) Examine(era.search, fresh[&era.search]);
  Examine(search(), fresh[&search()]);
  if (!has_quoting_deletes_) return;
  for (const auto& [search, snapshots] : fresh) {
    for (const SnapshotId snapshot : snapshots) AddKeysOfTraces(snapshot);
  }
}

void Traces::Examine(const RowSearch& search, std::span<const SnapshotId> snapshots) {
  const TablePtr table = job_.table();
  std::map<std::string, std::pair<FilePtr, bool>> suspects;  // With whether any snapshot holds it.
  table->files()->Visit(
      snapshots,
      {[](const std::string&) {},
       [&](const FilePtr& file, bool is_live) {
         has_quoting_deletes_ |= MayQuoteRows(*file);
         const auto seen = seen_files_.find(file->path);
         if (file->content == Content::kPositionDeletes ||
             (seen != seen_files_.end() && (!is_live || seen->second.contains(&search))) ||
             !MightMatch(search.filter(), *file, table->Spec(file->spec_id)))
           return;
         suspects.try_emplace(file->path, file, false).first->second.second |= is_live;
       }});
  std::vector<FileTask> tasks;
  for (const auto& [path, suspect] : suspects) {
    const auto& [file, is_live] = suspect;
    seen_files_[path].insert(&search);
    // The bounds of a file that is gone may still quote a value.
    if (reads_data_ && (is_live || table->store()->Stat(path))) {
      tasks.push_back({file});
    } else {
      found_[path];
    }
  }
  std::vector<RowSet> rows = search.Find(tasks, job_.stop());
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (rows[i].size() == 0) continue;
    // What only an earlier era's column holds goes with the rewrite, and the row stays.
    RowSet& found = found_[tasks[i].file->path];
    if (&search == &this->search()) found = std::move(rows[i]);
  }
}

// A delete file may hold the key of a row in columns that the condition does not name.
void Traces::AddKeysOfTraces(SnapshotId snapshot) {
  const TablePtr table = job_.table();
  for (const ScanPlan plan = table->Plan(table->Resolve(snapshot), {});
       const FileTask& task : plan.tasks) {
    if (!Holds(*task.file)) continue;
    for (const FilePtr& deletes : task.deletes) {
      if (MayQuoteRows(*deletes)) found_[deletes->path];
    }
  }
}

const RowSet* Traces::RowsOf(const DataFile& file) const {
  const auto found = found_.find(file.path);
  return found != found_.end() ? &found->second : nullptr;
}

std::vector<std::string> Traces::Locations() const {
  std::vector<std::string> locations;
  locations.reserve(found_.size());
  for (const auto& [path, rows] : found_) locations.push_back(job_.table()->Locate(path));
  std::ranges::sort(locations);
  return locations;
}

bool Traces::MightBeIn(const ObjectInfo& object) const {
  const auto file = std::make_shared<DataFile>(DataFile{
      .path = object.location, .spec_id = job_.table()->spec().id, .rows = 1, .size = object.size});
  try {
    return std::ranges::any_of(searches_, [&](const Era& era) {
      return era.search.Find({{file}}, job_.stop())[0].size() > 0;
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    return true;
  }
}

}  // namespace tarn
