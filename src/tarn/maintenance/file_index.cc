#include "tarn/maintenance/file_index.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace tarn {
namespace {

FileIndex::Partition NamedPartition(const PartitionSpec& spec, const Values& values) {
  FileIndex::Partition partition{spec.Describe(values)};
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const std::string one = PartitionSpec{spec.id, {spec.fields[i]}}.Describe({values[i]});
    partition.values.push_back(one.substr(std::min(spec.fields[i].name.size() + 1, one.size())));
  }
  return partition;
}

}  // namespace

FileIndex::FileIndex(const Table& table, int64_t small_below) {
  const ScanPlan plan = table.Plan(table.Head(), {});
  std::map<std::string, std::vector<const FileTask*>> by_key;
  for (const FileTask& task : plan.tasks) by_key[task.file->PartitionKey()].push_back(&task);
  std::vector<std::vector<const FileTask*>> groups;
  groups.reserve(by_key.size());
  for (auto& [key, tasks] : by_key) groups.push_back(std::move(tasks));
  std::ranges::stable_sort(groups, [](const auto& left, const auto& right) {
    const DataFile& a = *left[0]->file;
    const DataFile& b = *right[0]->file;
    if (a.spec_id != b.spec_id) return a.spec_id < b.spec_id;
    return std::ranges::lexicographical_compare(
        a.partition, b.partition, [](const Value& x, const Value& y) { return Compare(x, y) < 0; });
  });
  for (const auto& tasks : groups) {
    Partition partition =
        NamedPartition(table.Spec(tasks[0]->file->spec_id), tasks[0]->file->partition);
    if (tasks[0]->file->spec_id != table.spec().id) partition.values.clear();
    std::unordered_set<FilePtr> deletes;
    for (const FileTask* task : tasks) {
      const DataFile& file = *task->file;
      files.push_back(
          {file.path, partitions.size(), file.rows, file.size, std::ssize(task->deletes)});
      deletes.insert(task->deletes.begin(), task->deletes.end());
      partition.small_files += int{file.size < small_below};
      partition.rows += file.rows;
      partition.bytes += file.size;
    }
    partition.files = std::ssize(tasks);
    partition.delete_files = std::ssize(deletes);
    partitions.push_back(std::move(partition));
  }
  std::ranges::sort(files, {}, [](const File& file) { return std::tie(file.bytes, file.path); });
  by_path.resize(files.size());
  std::iota(by_path.begin(), by_path.end(), 0);
  std::ranges::sort(by_path, {}, [&](size_t i) -> const std::string& { return files[i].path; });
}

}  // namespace tarn
