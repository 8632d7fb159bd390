#include "tarn/iceberg/position_deletes.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/iceberg/puffin.h"
#include "tarn/parquet/encoder.h"
#include "tarn/parquet/file_writer.h"
#include "tarn/parquet/source_file.h"

namespace tarn::iceberg {
namespace {

// Readers match a delete file to its data file by the bounds of the path, so those are whole.
FileLayout DeletesLayout(const std::string& codec) {
  return {{{hidden::kDeletedPath, "file_path", {TypeId::kString}, true},
           {hidden::kDeletedPosition, "pos", {TypeId::kLong}, true}},
          {{std::string(property::kMetrics), "full"}, {std::string(property::kCodec), codec}}};
}

using PositionSink = std::function<void(const std::string& target, int64_t position)>;

// `produce` gives the deletes in order.
FilePtr WritePositions(ObjectStore& files, const FileLayout& layout, DataFile file,
                       const std::function<void(const PositionSink&)>& produce) {
  FileWriter out(files, layout, std::move(file));
  BatchBuilder rows(layout.fields());
  const auto flush = [&] {
    for (const RowGroup& group : EncodeRows(layout, std::vector{rows.Finish()})) out.Append(group);
  };
  Values row = {std::string(), 0};
  produce([&](const std::string& target, int64_t position) {
    std::get<std::string>(row[0]) = target;
    row[1] = position;
    rows.Add(row);
    if (rows.rows() == kRowGroupRows) flush();
  });
  flush();
  return out.Finish();
}

void ReadPositions(ObjectStore& store, const DataFile& deletes, const PositionSink& sink) {
  if (deletes.format != kParquetFormat)
    throw Unsupported("delete files in {} are not supported", deletes.format);
  const SourceFile file(store.Open(deletes.path));
  for (int group = 0; group < file.row_groups(); ++group) {
    const auto paths = file.ReadStrings(group, hidden::kDeletedPath);
    const auto positions = file.ReadLongs(group, hidden::kDeletedPosition);
    if (std::ssize(paths) != file.Rows(group) || paths.size() != positions.size()) {
      throw Corrupt("the delete file lacks the column file_path or pos");
    }
    for (size_t i = 0; i < paths.size(); ++i) sink(paths[i].value(), positions[i].value());
  }
}

FilePtr WriteDeleteFile(const Table& table, const FileLayout& layout, const RowDeletion& deletion,
                        ObjectStore& files) {
  const DataFile& data = *deletion.task.file;
  std::string path = table.NewDataPath(table.Spec(data.spec_id), data.partition);
  path.insert(path.rfind('.'), "-deletes");
  return WritePositions(
      files, layout,
      {.content = Content::kPositionDeletes,
       .path = std::move(path),
       .spec_id = data.spec_id,
       .partition = data.partition,
       .referenced_file = data.path},
      [&](const PositionSink& sink) {
        deletion.positions.ForEach([&](int64_t position) { sink(data.path, position); });
      });
}

}  // namespace

std::shared_ptr<const PositionDeleteReader::ByTarget> PositionDeleteReader::ReadFile(
    const DataFile& deletes) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = shared_files_.find(deletes.path); found != shared_files_.end())
      return found->second;
  }
  auto targets = std::make_shared<ByTarget>();
  ReadPositions(*store_, deletes, [&](const std::string& target, int64_t position) {
    (*targets)[target].Add(position);
  });
  if (!deletes.OnlyTarget()) {
    const std::scoped_lock lock(mutex_);
    shared_files_[deletes.path] = targets;
  }
  return targets;
}

RowSet PositionDeleteReader::Read(const FileTask& task) {
  RowSet positions;
  for (const FilePtr& deletes : task.deletes) {
    if (deletes->content != Content::kPositionDeletes) continue;
    Reading(deletes->path, [&] {
      if (deletes->is_deletion_vector())
        return positions.AddAll(ReadDeletionVector(*store_, *deletes));
      const auto targets = ReadFile(*deletes);
      if (const auto found = targets->find(task.file->path); found != targets->end())
        positions.AddAll(found->second);
    });
  }
  return positions;
}

void WritePositionDeletes(const Table& table, bool as_vectors,
                          std::span<const RowDeletion> deletions, ObjectStore& files,
                          Change& change) {
  if (deletions.empty()) return;
  std::vector<RowDeletion> merged;
  for (const auto& [task, positions] : deletions) {
    FileTask absorbed{task.file};
    for (const FilePtr& deletes : task.deletes) {
      if (deletes->OnlyTarget()) change.removed.push_back(deletes);
      if (deletes->OnlyTarget() || as_vectors) absorbed.deletes.push_back(deletes);
    }
    merged.push_back({task, table.DeletedPositions(absorbed)});
    merged.back().positions.AddAll(positions);
  }
  if (as_vectors) {
    std::string path = table.NewDataPath({}, {});
    path.replace(path.rfind('.'), std::string::npos, "-deletes.puffin");
    std::ranges::move(WriteDeletionVectors(files, path, merged), std::back_inserter(change.added));
    return;
  }
  const FileLayout layout = DeletesLayout(GetText(table.properties(), property::kCodec, "zstd"));
  for (const RowDeletion& deletion : merged)
    change.added.push_back(WriteDeleteFile(table, layout, deletion, files));
}

void CopyPositionDeletes(ObjectStore& from, const DataFile& deletes, const PathMap& move,
                         ObjectStore& to) {
  std::map<std::string, std::vector<int64_t>> recorded;
  ReadPositions(from, deletes, [&](const std::string& target, int64_t position) {
    recorded[target].push_back(position);
  });
  // Moving may change the order of the paths.
  std::multimap<std::string, std::vector<int64_t>> moved;
  for (auto& [target, positions] : recorded) moved.emplace(move(target), std::move(positions));
  WritePositions(to, DeletesLayout("zstd"),
                 {.content = Content::kPositionDeletes, .path = move(deletes.path)},
                 [&](const PositionSink& sink) {
                   for (const auto& [target, positions] : moved) {
                     for (const int64_t position : positions) sink(target, position);
                   }
                 });
}

std::pair<std::string, std::string> RangeOfTargets(ObjectStore& store, const std::string& path) {
  std::pair<std::string, std::string> range;
  ReadPositions(store, {.path = path}, [&](const std::string& target, int64_t) {
    if (range.first.empty() || target < range.first) range.first = target;
    if (target > range.second) range.second = target;
  });
  return range;
}

}  // namespace tarn::iceberg
