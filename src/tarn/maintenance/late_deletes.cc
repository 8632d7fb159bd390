#include "tarn/maintenance/late_deletes.h"

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/engine/sort_keys.h"

namespace tarn {
namespace {

// What has happened to one input.
struct Fate {
  bool Deletes(int64_t position) const { return is_gone || deleted.Contains(position); }

  bool is_gone = false;
  RowSet deleted;
};

std::set<std::string> PositionDeletesOf(const FileTask& task) {
  std::set<std::string> identities;
  for (const FilePtr& deletes : task.deletes) {
    if (deletes->content == Content::kPositionDeletes) identities.insert(deletes->Identity());
  }
  return identities;
}

Fate FateOf(const Table& table, const FileTask& read, const FileTask* now) {
  Fate fate{now == nullptr};
  if (fate.is_gone || PositionDeletesOf(read) == PositionDeletesOf(*now)) return fate;
  fate.deleted = table.DeletedPositions(*now);
  table.DeletedPositions(read).ForEach([&](int64_t position) {
    if (!fate.deleted.Contains(position))
      throw Conflict("another commit brought back deleted rows of {}", read.file->path);
  });
  return fate;
}

void FollowRows(const SortedGroup& sorted, const SpillFile& trail, std::span<const Fate> fates,
                std::vector<RowDeletion>& deletions) {
  auto output = sorted.files.begin();
  int64_t position = 0;
  for (const SpillFile::Extent extent : sorted.origins) {
    const std::string origins = trail.Read(extent);
    for (size_t offset = 0; offset < origins.size(); offset += sizeof(uint64_t), ++position) {
      for (; position == (*output)->rows; ++output) position = 0;
      const RowOrigin origin = RowOrigin::Unpack(LoadLittle<uint64_t>(&origins[offset]));
      if (!fates[origin.file].Deletes(origin.position)) continue;
      if (deletions.empty() || deletions.back().task.file != *output)
        deletions.push_back({{*output}});
      deletions.back().positions.Add(position);
    }
  }
}

}  // namespace

LateDeletes FindLateDeletes(const RewriteRequest& request, std::span<const SortedGroup> sorted,
                            const SpillFile& trail, const ScanPlan& now) {
  std::unordered_map<std::string_view, const FileTask*> live;
  for (const FileTask& task : now.tasks) live[task.file->path] = &task;
  LateDeletes late;
  int64_t balance = 0;  // Rows that remain, less those that have left.
  for (size_t i = 0; i < sorted.size(); ++i) {
    std::vector<Fate> fates;
    for (const FileTask& task : request.groups[i].tasks) {
      const Fate& fate = fates.emplace_back(FateOf(request.table, task, live[task.file->path]));
      if (!fate.is_gone) late.remaining_inputs.push_back(task.file);
      balance += fate.is_gone ? -task.file->rows : task.file->rows;
    }
    if (std::ranges::any_of(
            fates, [](const Fate& fate) { return fate.is_gone || fate.deleted.size() > 0; }))
      FollowRows(sorted[i], trail, fates, late.deletions);
  }
  if (balance <= 0)
    throw Conflict("other commits have replaced most of the files that were compacted");
  return late;
}

}  // namespace tarn
