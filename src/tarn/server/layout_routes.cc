// A table's data files: by size, by partition, and one by one.
#include <ranges>

#include "tarn/maintenance/optimize.h"
#include "tarn/server/jobs.h"
#include "tarn/server/route.h"

namespace tarn::server {
namespace {

struct Layout {
  TablePtr table;
  CompactionPolicy policy;
  std::shared_ptr<const FileIndex> index;
};

Layout LayoutOf(const Call& call) {
  const Job job = LookingJob(call);
  const Table& table = *job.table();
  const CompactionPolicy policy{TargetSizeOf(job)};
  const std::string key = fmt::format("{} {} {} {}", table.id(), table.spec().id,
                                      table.Head().snapshot.value_or(-1), policy.target_size);
  auto index = call.services.file_indexes.Find(key).value_or(nullptr);
  if (!index) {
    index = std::make_shared<const FileIndex>(table, policy.small_below());
    call.services.file_indexes.Put(key, index, std::ssize(index->files) + 10);
  }
  return {job.table(), policy, index};
}

// The bounds grow fourfold, and two of them are those of a small file and of the target.
Reply GetLayout(Call& call) {
  const auto [table, policy, index] = LayoutOf(call);
  std::set<int64_t> bounds = {0, policy.small_below(), policy.target_size, 2 * policy.target_size};
  for (int64_t bound = 16 * kKiB; bound < policy.small_below(); bound *= 4) bounds.insert(bound);
  Json histogram = Json::array();
  auto file = index->files.begin();
  for (auto from = bounds.begin(); from != bounds.end(); ++from) {
    const bool is_last = std::next(from) == bounds.end();
    const auto first = file;
    int64_t bytes = 0;
    for (; file != index->files.end() && (is_last || file->bytes < *std::next(from)); ++file)
      bytes += file->bytes;
    histogram.push_back({{"From", *from},
                         {"To", is_last ? Json() : Json(*std::next(from))},
                         {"Files", file - first},
                         {"Bytes", bytes}});
  }
  return Json{{"TargetFileSize", policy.target_size},
              {"SmallBelow", policy.small_below()},
              {"Histogram", histogram}};
}

Reply ListPartitions(Call& call) {
  using Partition = FileIndex::Partition;
  const std::string order = call.Choice("sort", {"name", "files", "bytes", "small-files"});
  const Layout layout = LayoutOf(call);
  std::vector<const Partition*> partitions;
  partitions.reserve(layout.index->partitions.size());
  for (const Partition& partition : layout.index->partitions) partitions.push_back(&partition);
  if (order != "name") {
    std::ranges::stable_sort(partitions, std::greater(),
                             order == "files"   ? &Partition::files
                             : order == "bytes" ? &Partition::bytes
                                                : &Partition::small_files);
  }
  Json fields = Json::array();
  for (const PartitionField& field : layout.table->spec().fields) fields.push_back(field.name);
  return Json{{"Total", partitions.size()},
              {"Fields", fields},
              {"Partitions", PageOf(call, partitions, [](const Partition* one) -> Json {
                 return {{"Name", one->name},
                         {"Values", one->values},
                         {"Files", one->files},
                         {"SmallFiles", one->small_files},
                         {"DeleteFiles", one->delete_files},
                         {"Rows", one->rows},
                         {"Bytes", one->bytes}};
               })}};
}

Reply ListDataFiles(Call& call) {
  const bool is_by_path = call.Choice("sort", {"size", "path"}) == "path";
  const auto partition = call.Query("partition");
  const auto index = LayoutOf(call).index;
  std::vector<const FileIndex::File*> files;
  for (size_t i = 0; i < index->files.size(); ++i) {
    const FileIndex::File& file = index->files[is_by_path ? index->by_path[i] : i];
    if (!partition || index->partitions[file.partition].name == *partition) files.push_back(&file);
  }
  return Json{{"Total", files.size()},
              {"Files", PageOf(call, files, [&](const FileIndex::File* file) -> Json {
                 return {{"Path", file->path},
                         {"Partition", index->partitions[file->partition].name},
                         {"Rows", file->rows},
                         {"Bytes", file->bytes},
                         {"DeleteFiles", file->delete_files}};
               })}};
}

}  // namespace

Routes LayoutRoutes() {
  const std::string dataset = "/api/v1/datasets/{id}";
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  return {
      {"GET",
       dataset + "/layout",
       "Count a table's data files by size",
       reads,
       200,
       GetLayout,
       {.reply = R"({"TargetFileSize": "integer", "SmallBelow": "integer",
        "Histogram": [{"From": "integer", "To": "integer?", "Files": "integer", "Bytes": "integer"}]})"}},
      {"GET",
       dataset + "/partitions",
       "List a table's partitions",
       reads,
       200,
       ListPartitions,
       {.reply =
            R"({"Total": "integer", "Fields": ["string"], "Partitions": [{"Name": "string", "Values": ["string"],
        "Files": "integer", "SmallFiles": "integer", "DeleteFiles": "integer", "Rows": "integer", "Bytes": "integer"}]})",
        .query = R"({"sort": "string", "offset": "integer", "limit": "integer"})"}},
      {"GET",
       dataset + "/data-files",
       "List a table's data files",
       reads,
       200,
       ListDataFiles,
       {.reply =
            R"({"Total": "integer", "Files": [{"Path": "string", "Partition": "string", "Rows": "integer",
        "Bytes": "integer", "DeleteFiles": "integer"}]})",
        .query =
            R"({"partition": "string", "sort": "string", "offset": "integer", "limit": "integer"})"}},
  };
}

}  // namespace tarn::server
