#include "tarn/iceberg/scan.h"

#include <algorithm>

#include "tarn/base/resources.h"
#include "tarn/base/text.h"
#include "tarn/table/pruning.h"

namespace tarn::iceberg {
namespace {

// Whether one value, null and NaN included, might be in both.
bool MightShare(const Range& a, const Range& b, const Type& type) {
  if (a.may_have_null && b.may_have_null) return true;
  if (type.is_floating()) return true;
  const auto is_below = [](const Range& low, const Range& high) {
    return !low.upper.is_null() && !high.lower.is_null() && Compare(low.upper, high.lower) < 0;
  };
  return a.may_have_value && b.may_have_value && !is_below(a, b) && !is_below(b, a);
}

bool MightHoldMatches(const ManifestFile& manifest, const PartitionSpec& spec,
                      const Predicate& filter) {
  if (manifest.partitions.size() != spec.fields.size()) return true;
  std::vector<Range> ranges;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionSummary& summary = manifest.partitions[i];
    Range& range = ranges.emplace_back(
        Range::Between(spec.fields[i].result_type(), summary.lower, summary.upper));
    range.may_have_null = summary.has_null;
    range.may_have_nan = summary.has_nan != false;
  }
  return MightMatch(filter, ranges, spec);
}

}  // namespace

bool DeleteIndex::Applies(const DataFile& deletes, const DataFile& data) const {
  if (deletes.content == Content::kEqualityDeletes) {
    return data.sequence < deletes.sequence &&
           std::ranges::all_of(
               deletes.equality_ids,
               [&](FieldId id) {
                 const auto type = key_types_.find(id);
                 return type == key_types_.end() ||
                        MightShare(RangeOf(deletes, id, type->second),
                                   RangeOf(data, id, type->second), type->second);
               });
  }
  if (data.sequence > deletes.sequence) return false;
  const ColumnStats* paths =
      deletes.referenced_file ? nullptr : deletes.FindStats(hidden::kDeletedPath);
  if (paths == nullptr || !paths->lower || !paths->upper || paths->lower > paths->upper)
    return true;
  return *paths->lower <= data.path && data.path <= *paths->upper;
}

void DeleteIndex::Add(const FilePtr& deletes) {
  const PartitionSpec& spec = table_.Spec(deletes->spec_id);
  for (const FieldId id : deletes->equality_ids) {
    if (key_types_.contains(id)) continue;
    if (const auto schema = table_.SchemaWith(id); schema && schema->IsScalar(id))
      key_types_[id] = schema->Find(id)->type;
  }
  if (const auto target = deletes->OnlyTarget()) {
    by_target_[*target].push_back(deletes);
  } else if (deletes->content == Content::kEqualityDeletes && !spec.is_partitioned()) {
    global_.push_back(deletes);
  } else {
    by_partition_[deletes->PartitionKey()].push_back(deletes);
  }
}

std::vector<FilePtr> DeleteIndex::For(const DataFile& data) const {
  std::vector<FilePtr> found;
  const auto consider = [&](const std::vector<FilePtr>& candidates) {
    std::ranges::copy_if(candidates, std::back_inserter(found),
                         [&](const FilePtr& deletes) { return Applies(*deletes, data); });
  };
  if (const auto at = by_target_.find(data.path); at != by_target_.end()) consider(at->second);
  if (!by_partition_.empty()) {
    if (const auto at = by_partition_.find(data.PartitionKey()); at != by_partition_.end())
      consider(at->second);
  }
  consider(global_);
  // A deletion vector holds all that position delete files say about its file.
  if (std::ranges::any_of(found, &DataFile::is_deletion_vector)) {
    std::erase_if(found, [](const FilePtr& deletes) {
      return deletes->content == Content::kPositionDeletes && !deletes->is_deletion_vector();
    });
  }
  return found;
}

ScanPlan PlanScan(ManifestReader& reader, const TableMetadata& table, const Snapshot& snapshot,
                  const Predicate& filter) {
  ScanPlan plan;
  std::vector<ManifestFile> wanted;
  int64_t entries = 0;
  bool skipped = false;
  for (ManifestFile& manifest : reader.List(snapshot)) {
    const std::optional<int64_t> files = manifest.live_files();
    if (files == 0) continue;
    if (MightHoldMatches(manifest, table.Spec(manifest.spec_id), filter)) {
      entries += files.value_or(0);
      wanted.push_back(std::move(manifest));
    } else {
      skipped = true;
      if (!manifest.has_deletes) plan.total_files += files.value_or(0);
    }
  }
  std::vector<Selection> selections(wanted.size());
  const bool is_worth_threads = entries > 2000 || wanted.size() > 8;
  ParallelFor(wanted.size(), is_worth_threads ? reader.threads() : 1,
              [&](size_t i) { selections[i] = reader.Select(wanted[i], table, filter); });
  DeleteIndex deletes(table);
  for (const Selection& selection : selections) {
    plan.total_files += selection.total_files;
    plan.total_bytes += selection.total_bytes;
    for (const FilePtr& file : selection.files)
      file->content == Content::kData ? plan.tasks.push_back({file}) : deletes.Add(file);
  }
  if (skipped) {
    plan.total_bytes = ParseNumber<int64_t>(GetText(snapshot.summary, "total-files-size", ""))
                           .value_or(plan.total_bytes);
  }
  for (FileTask& task : plan.tasks) task.deletes = deletes.For(*task.file);
  std::ranges::stable_sort(plan.tasks, {},
                           [](const FileTask& task) { return task.file->sequence; });
  return plan;
}

std::vector<ManifestEntry> ChangesOf(ManifestReader& reader, const TableMetadata& table,
                                     const Snapshot& snapshot) {
  std::vector<ManifestEntry> changes;
  for (const ManifestFile& manifest : reader.List(snapshot)) {
    if (manifest.added_by != snapshot.id) continue;
    const Entries entries = reader.Read(manifest, table);
    std::ranges::copy_if(*entries, std::back_inserter(changes), [&](const ManifestEntry& entry) {
      return entry.status != Status::kExisting && entry.snapshot == snapshot.id;
    });
  }
  return changes;
}

}  // namespace tarn::iceberg
