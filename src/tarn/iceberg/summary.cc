#include "tarn/iceberg/summary.h"

#include <map>
#include <set>

#include "tarn/base/text.h"

namespace tarn::iceberg {
namespace {

using Counts = std::map<std::string, int64_t>;

Counts Count(std::span<const FilePtr> files, std::set<std::string>& partitions) {
  Counts counts;
  for (const FilePtr& file : files) {
    partitions.insert(file->PartitionKey());
    counts["files-size"] += file->content_size.value_or(file->size);
    if (file->content == Content::kData) {
      ++counts["data-files"];
      counts["records"] += file->rows;
      continue;
    }
    const std::string kind = file->content == Content::kPositionDeletes ? "position" : "equality";
    ++counts["delete-files"];
    ++counts[file->is_deletion_vector() ? "dvs" : kind + "-delete-files"];
    counts[kind + "-deletes"] += file->rows;
  }
  return counts;
}

}  // namespace

Properties Summarize(const Change& change, std::span<const FilePtr> removed,
                     const Snapshot* parent) {
  std::set<std::string> partitions;
  Counts plus = Count(change.added, partitions);
  Counts minus = Count(removed, partitions);
  Properties summary = {{"engine-name", "tarn"},
                        {"changed-partition-count", std::to_string(partitions.size())}};
  summary["operation"] = change.kind == Change::kAppend    ? "append"
                         : change.kind == Change::kRewrite ? "replace"
                         : plus.contains("data-files")     ? "overwrite"
                                                           : "delete";
  for (const auto& [name, count] : plus) summary["added-" + name] = std::to_string(count);
  for (const auto& [name, count] : minus) {
    summary[(name == "data-files" || name == "records" ? "deleted-" : "removed-") + name] =
        std::to_string(count);
  }
  for (const std::string name : {"records", "files-size", "data-files", "delete-files",
                                 "position-deletes", "equality-deletes"}) {
    const auto before =
        parent == nullptr ? 0 : ParseNumber<int64_t>(GetText(parent->summary, "total-" + name, ""));
    if (before) summary["total-" + name] = std::to_string(*before + plus[name] - minus[name]);
  }
  return summary;
}

}  // namespace tarn::iceberg
