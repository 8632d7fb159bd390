#include "tarn/delta/record.h"

#include <ranges>

#include "tarn/base/error.h"

namespace tarn::delta {
namespace {

template <typename T>
T Required(std::optional<T> value, std::string_view name) {
  if (!value) throw Corrupt("an action lacks \"{}\"", name);
  return *std::move(value);
}

std::string RequiredText(const Record& record, std::string_view name) {
  return Required(record.Text(name), name);
}
int64_t RequiredNumber(const Record& record, std::string_view name) {
  return Required(record.Number(name), name);
}

Properties WithoutNulls(Entries entries) {
  Properties properties;
  for (auto& [key, value] : entries) {
    if (value) properties[key] = *std::move(value);
  }
  return properties;
}

std::shared_ptr<FileAction> ReadFileAction(const Record& action, std::string_view time) {
  auto file = std::make_shared<FileAction>(
      RequiredText(action, "path"), action.Map("partitionValues"), action.Number("size"),
      action.Number(time).value_or(0), action.Flag("dataChange").value_or(true));
  file->tags = action.Map("tags");
  action.With("deletionVector", [&](const Record& vector) {
    file->vector = {RequiredText(vector, "storageType"), RequiredText(vector, "pathOrInlineDv"),
                    vector.Number("offset"), RequiredNumber(vector, "sizeInBytes"),
                    RequiredNumber(vector, "cardinality")};
  });
  return file;
}

FileActionPtr ReadAdd(const Record& action) {
  auto file = ReadFileAction(action, "modificationTime");
  Required(file->size, "size");
  file->stats = action.Text("stats").value_or("");
  if (file->stats.empty()) file->stats = action.ParsedStatistics();
  file->clustering_provider = action.Text("clusteringProvider").value_or("");
  return file;
}

Metadata ReadMetadata(const Record& action) {
  Metadata metadata{.id = RequiredText(action, "id"),
                    .name = action.Text("name"),
                    .description = action.Text("description"),
                    .schema = action.Text("schemaString").value_or(""),
                    .partition_columns = action.List("partitionColumns"),
                    .configuration = WithoutNulls(action.Map("configuration")),
                    .created_ms = action.Number("createdTime")};
  action.With("format", [&](const Record& format) {
    metadata.provider = format.Text("provider").value_or("parquet");
    metadata.options = WithoutNulls(format.Map("options"));
  });
  return metadata;
}

}  // namespace

void ReadAction(std::string_view kind, const Record& action, Actions& into) {
  if (kind == "add") {
    into.adds.push_back(ReadAdd(action));
  } else if (kind == "remove") {
    into.removes.push_back(ReadFileAction(action, "deletionTimestamp"));
  } else if (kind == "cdc") {
    into.changes.push_back(ReadFileAction(action, "modificationTime"));
  } else if (kind == "metaData") {
    into.metadata = ReadMetadata(action);
  } else if (kind == "protocol") {
    into.protocol = {RequiredNumber(action, "minReaderVersion"),
                     RequiredNumber(action, "minWriterVersion"),
                     action.List("readerFeatures") | std::ranges::to<std::set>(),
                     action.List("writerFeatures") | std::ranges::to<std::set>()};
  } else if (kind == "txn") {
    into.transactions[RequiredText(action, "appId")] = {RequiredNumber(action, "version"),
                                                        action.Number("lastUpdated")};
  } else if (kind == "domainMetadata") {
    into.domains[RequiredText(action, "domain")] = {action.Text("configuration").value_or(""),
                                                    action.Flag("removed").value_or(false)};
  } else if (kind == "sidecar") {
    into.sidecars.push_back(RequiredText(action, "path"));
  } else if (kind == "commitInfo") {
    into.info = {.operation = action.Text("operation").value_or(""),
                 .parameters = WithoutNulls(action.Map("operationParameters")),
                 .metrics = WithoutNulls(action.Map("operationMetrics")),
                 .timestamp_ms = action.Number("timestamp").value_or(0),
                 .in_commit_timestamp_ms = action.Number("inCommitTimestamp"),
                 .engine = action.Text("engineInfo").value_or(""),
                 .id = action.Text("txnId").value_or("")};
  }
}

}  // namespace tarn::delta
