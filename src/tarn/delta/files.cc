#include "tarn/delta/files.h"

#include <cmath>
#include <ranges>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/base/text.h"
#include "tarn/delta/deletion_vectors.h"
#include "tarn/parquet/source_file.h"
#include "tarn/table/pruning.h"
#include "tarn/table/value_codec.h"

namespace tarn::delta {
namespace {

std::optional<std::string> PartitionText(const Type& type, const Value& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is_nan()) return "NaN";
  if (type.id == TypeId::kBinary) return value.as<std::string>();
  if (type.is_floating() && std::isinf(value.as<double>()))
    return value.as<double>() > 0 ? "Infinity" : "-Infinity";
  if (!type.is_timestamp()) return ToText(type, value);
  std::string text = FormatTimestamp(value.as<int64_t>(), kMicrosPerSecond);
  if (type.has_zone()) return text + (text.contains('.') ? "Z" : ".000000Z");
  return text.replace(text.find('T'), 1, " ");
}

Value PartitionValue(const PartitionField& field, const std::string* text) {
  if (text == nullptr || text->empty()) return {};
  if (field.source_type.id == TypeId::kBinary) return *text;
  if (auto value = FromText(field.source_type, *text)) return *std::move(value);
  throw Corrupt("\"{}\" is no value of the partition column \"{}\"", *text, field.name);
}

int64_t CountStoredRows(ObjectStore& store, const std::string& path) {
  return Reading(path, [&] {
    const SourceFile file(store.Open(path));
    int64_t rows = 0;
    for (int group = 0; group < file.row_groups(); ++group) rows += file.Rows(group);
    return rows;
  });
}

}  // namespace

FileDecoder::FileDecoder(DefinitionPtr definition, std::shared_ptr<const Schema> schema,
                         std::string location, int threads)
    : definition_(std::move(definition)),
      schema_(std::move(schema)),
      location_(std::move(location)),
      threads_(threads),
      spec_(definition_->SpecUnder(*schema_)),
      statistics_(*definition_, *schema_) {
  for (const PartitionField& field : definition_->spec.fields)
    partition_keys_.push_back(definition_->schema->Find(field.source)->stored_name());
}

Values FileDecoder::PartitionOf(const FileAction& action) const {
  Values values;
  for (const auto& [field, key] : std::views::zip(spec_.fields, partition_keys_))
    values.push_back(PartitionValue(field, FindEntry(action.partition, key)));
  return values;
}

FileTask FileDecoder::Decode(const FileAction& action, Content content, bool with_bounds) const {
  auto file =
      std::make_shared<DataFile>(DataFile{.content = content,
                                          .path = LocationOf(action.path, location_),
                                          .spec_id = spec_.id,
                                          .size = action.size.value_or(0),
                                          .is_clustered = !action.clustering_provider.empty(),
                                          .added_by = -1,
                                          .added_ms = action.time_ms});
  file->partition = PartitionOf(action);
  if (const std::string* version = FindEntry(action.tags, kRewrittenTag))
    file->added_by = ParseNumber<int64_t>(*version).value_or(-1);
  if (!statistics_.Read(action, *file, with_bounds)) file->rows = -1;
  FileTask task{file};
  if (action.vector) task.deletes.push_back(AsDeleteFile(*action.vector, *file, location_));
  return task;
}

FileTask FileDecoder::Counted(const FileAction& action, ObjectStore& store, Content content,
                              bool with_bounds) const {
  FileTask task = Decode(action, content, with_bounds);
  if (task.file->rows < 0) {
    auto counted = std::make_shared<DataFile>(*task.file);
    counted->rows = CountStoredRows(store, counted->path);
    task.file = std::move(counted);
  }
  return task;
}

std::vector<FileTask> FileDecoder::Plan(std::span<const FileActionPtr> actions,
                                        const Predicate& filter, ObjectStore& store,
                                        Content content) const {
  constexpr size_t kAtOnce = 2048;
  // Most of a file's statistics are read only if its partition and the filter's columns let it
  // pass.
  const StatisticsReader tested(*definition_, *schema_, &filter);
  const auto might_match = [&](const FileAction& action) {
    if (filter.op == Predicate::kTrue) return true;
    DataFile file{.partition = PartitionOf(action)};
    if (spec_.is_partitioned() && !MightMatch(filter, file, spec_)) return false;
    return !tested.Read(action, file) || MightMatch(filter, file, spec_);
  };
  std::vector<FileTask> tasks(actions.size());
  const size_t parts = (actions.size() + kAtOnce - 1) / kAtOnce;
  ParallelFor(parts, threads_, [&](size_t part) {
    for (size_t i = part * kAtOnce; i < std::min(actions.size(), (part + 1) * kAtOnce); ++i) {
      if (might_match(*actions[i])) tasks[i] = Counted(*actions[i], store, content);
    }
  });
  std::erase_if(tasks, [](const FileTask& task) { return !task.file; });
  return tasks;
}

FileAction NewFileAction(const DataFile& file, const Definition& definition,
                         const std::string& location, int64_t now_ms) {
  FileAction action{.path = PercentEncode(file.path.substr(location.size() + 1), "/="),
                    .size = file.size,
                    .time_ms = now_ms};
  for (const auto& [field, value] : std::views::zip(definition.spec.fields, file.partition)) {
    auto text = PartitionText(field.source_type, value);
    if (text && text->empty())
      throw Invalid("the partition column \"{}\" cannot be empty: Delta would read that as null",
                    field.name)
          .Hint("write nullif({}, ''), or another value", field.name);
    action.partition.emplace_back(definition.schema->Find(field.source)->stored_name(),
                                  std::move(text));
  }
  return action;
}

FileActionPtr RemovalOf(const FileAction& add, bool changes_data, int64_t now_ms) {
  return std::make_shared<const FileAction>(FileAction{.path = add.path,
                                                       .partition = add.partition,
                                                       .size = add.size,
                                                       .time_ms = now_ms,
                                                       .changes_data = changes_data,
                                                       .vector = add.vector});
}

std::string PartitionFolder(const PartitionSpec& spec, const Values& partition) {
  constexpr size_t kLongestFolder = 250;
  std::string folder;
  for (const auto& [field, value] : std::views::zip(spec.fields, partition)) {
    const auto text = PartitionText(field.source_type, value);
    const std::string name = PercentEncode(field.name) + "=" +
                             (text ? PercentEncode(*text) : "__HIVE_DEFAULT_PARTITION__");
    folder += name.substr(0, kLongestFolder) + "/";
  }
  return folder;
}

}  // namespace tarn::delta
