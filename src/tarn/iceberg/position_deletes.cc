#include "tarn/iceberg/position_deletes.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/iceberg/puffin.h"
#include "tarn/parquet/encoder.h"
#include "tarn/parquet/file_writer.h"
#include "tarn/parquet/source_file.h"

namespace tarn::iceberg {
namespace {

FilePtr WriteDeleteFile(const Table& table, const FileLayout& layout, const RowDeletion& deletion,
                        ObjectStore& files) {
  const DataFile& data = *deletion.task.file;
  std::string path = table.NewDataPath(table.Spec(data.spec_id), data.partition);
  path.insert(path.rfind('.'), "-deletes");
  FileWriter out(files, layout,
                 {.content = Content::kPositionDeletes,
                  .path = std::move(path),
                  .spec_id = data.spec_id,
                  .partition = data.partition,
                  .referenced_file = data.path});
  BatchBuilder rows(layout.fields());
  const auto flush = [&] {
    for (const RowGroup& group : EncodeRows(layout, std::vector{rows.Finish()})) out.Append(group);
  };
  Values row = {data.path, 0};
  deletion.positions.ForEach([&](int64_t position) {
    row[1] = position;
    rows.Add(row);
    if (rows.rows() == kRowGroupRows) flush();
  });
  flush();
  return out.Finish();
}

}  // namespace

std::shared_ptr<const PositionDeleteReader::ByTarget> PositionDeleteReader::ReadFile(
    const DataFile& deletes) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = shared_files_.find(deletes.path); found != shared_files_.end())
      return found->second;
  }
  if (deletes.format != kParquetFormat)
    throw Unsupported("delete files in {} are not supported", deletes.format);
  auto targets = std::make_shared<ByTarget>();
  const SourceFile file(store_->Open(deletes.path));
  for (int group = 0; group < file.row_groups(); ++group) {
    const auto paths = file.ReadStrings(group, hidden::kDeletedPath);
    const auto positions = file.ReadLongs(group, hidden::kDeletedPosition);
    if (std::ssize(paths) != file.Rows(group) || paths.size() != positions.size()) {
      throw Corrupt("the delete file lacks the column file_path or pos");
    }
    for (size_t i = 0; i < paths.size(); ++i)
      (*targets)[paths[i].value()].Add(positions[i].value());
  }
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
  // Readers match a delete file to its data file by the bounds of the path, so those are whole.
  const FileLayout layout(
      {{hidden::kDeletedPath, "file_path", {TypeId::kString}, true},
       {hidden::kDeletedPosition, "pos", {TypeId::kLong}, true}},
      {{std::string(property::kMetrics), "full"},
       {std::string(property::kCodec), GetText(table.properties(), property::kCodec, "zstd")}});
  for (const RowDeletion& deletion : merged)
    change.added.push_back(WriteDeleteFile(table, layout, deletion, files));
}

}  // namespace tarn::iceberg
