#include "tarn/table/data_file.h"

#include <algorithm>

#include <fmt/format.h>

#include "tarn/table/schema.h"

namespace tarn {

std::string DataFile::Identity() const {
  return content_offset ? fmt::format("{}#{}+{}", path, *content_offset, content_size.value_or(0))
                        : path;
}

std::string DataFile::PartitionKey() const {
  return std::to_string(spec_id) + ":" + TupleKey(partition);
}

std::optional<std::string> DataFile::OnlyTarget() const {
  if (content != Content::kPositionDeletes) return std::nullopt;
  if (referenced_file) return referenced_file;
  const ColumnStats* paths = FindStats(hidden::kDeletedPath);
  return paths != nullptr && paths->lower == paths->upper ? paths->lower : std::nullopt;
}

const ColumnStats* DataFile::FindStats(FieldId field) const {
  const auto found = std::ranges::lower_bound(stats, field, {}, &ColumnStats::field);
  return found != stats.end() && found->field == field ? &*found : nullptr;
}

ColumnStats& DataFile::StatsFor(FieldId field) {
  const auto found = std::ranges::lower_bound(stats, field, {}, &ColumnStats::field);
  if (found != stats.end() && found->field == field) return *found;
  return *stats.insert(found, {field});
}

}  // namespace tarn
