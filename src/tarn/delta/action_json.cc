#include "tarn/delta/action_json.h"

#include <simdjson.h>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/delta/record.h"

namespace tarn::delta {
namespace {

class JsonRecord final : public Record {
 public:
  explicit JsonRecord(simdjson::dom::object object) : object_(object) {}

  std::optional<std::string> Text(std::string_view name) const override {
    return std::optional<std::string>(Get<std::string_view>(name));
  }
  std::optional<int64_t> Number(std::string_view name) const override { return Get<int64_t>(name); }
  std::optional<bool> Flag(std::string_view name) const override { return Get<bool>(name); }

  std::vector<std::string> List(std::string_view name) const override {
    std::vector<std::string> items;
    if (const auto array = Get<simdjson::dom::array>(name)) {
      for (const simdjson::dom::element item : *array)
        items.emplace_back(item.get_string().value());
    }
    return items;
  }

  Entries Map(std::string_view name) const override {
    Entries entries;
    if (const auto object = Get<simdjson::dom::object>(name)) {
      for (const auto [key, value] : *object) {
        auto& entry = entries.emplace_back(key, std::nullopt);
        if (value.is_null()) continue;
        entry.second =
            value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value);
      }
    }
    return entries;
  }

  void With(std::string_view name, const std::function<void(const Record&)>& read) const override {
    if (const auto object = Get<simdjson::dom::object>(name)) read(JsonRecord(*object));
  }

 private:
  template <typename T>
  std::optional<T> Get(std::string_view name) const {
    T value{};
    return object_[name].get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
  }

  simdjson::dom::object object_;
};

template <typename Map>
Json ObjectOf(const Map& map) {
  Json object = Json::object();
  for (const auto& [key, value] : map) {
    const std::optional<std::string> text = value;
    object[key] = text ? Json(*text) : Json();
  }
  return object;
}

template <typename T>
void SetIfPresent(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

Json FileJson(const FileAction& file) {
  Json json = {{"path", file.path}, {"dataChange", file.changes_data}};
  if (file.size) json.update({{"partitionValues", ObjectOf(file.partition)}, {"size", *file.size}});
  if (!file.tags.empty()) json["tags"] = ObjectOf(file.tags);
  if (const auto& vector = file.vector) {
    json["deletionVector"] = {{"storageType", vector->storage},
                              {"pathOrInlineDv", vector->place},
                              {"sizeInBytes", vector->size},
                              {"cardinality", vector->cardinality}};
    SetIfPresent(json["deletionVector"], "offset", vector->offset);
  }
  return json;
}

Json InfoJson(const CommitInfo& info) {
  Json json = Json::object();
  SetIfPresent(json, "inCommitTimestamp", info.in_commit_timestamp_ms);
  json.update({{"timestamp", info.timestamp_ms},
               {"operation", info.operation},
               {"operationParameters", ObjectOf(info.parameters)},
               {"operationMetrics", ObjectOf(info.metrics)},
               {"isolationLevel", "Serializable"},
               {"isBlindAppend", info.is_blind_append},
               {"engineInfo", info.engine},
               {"txnId", info.id}});
  SetIfPresent(json, "readVersion", info.read_version);
  return json;
}

Json ProtocolJson(const Protocol& protocol) {
  Json json = {{"minReaderVersion", protocol.reader}, {"minWriterVersion", protocol.writer}};
  if (protocol.reader >= 3) json["readerFeatures"] = protocol.reader_features;
  if (protocol.writer >= 7) json["writerFeatures"] = protocol.writer_features;
  return json;
}

Json MetadataJson(const Metadata& metadata) {
  Json json = {
      {"id", metadata.id},
      {"format", {{"provider", metadata.provider}, {"options", ObjectOf(metadata.options)}}},
      {"schemaString", metadata.schema},
      {"partitionColumns", metadata.partition_columns},
      {"configuration", ObjectOf(metadata.configuration)}};
  SetIfPresent(json, "name", metadata.name);
  SetIfPresent(json, "description", metadata.description);
  SetIfPresent(json, "createdTime", metadata.created_ms);
  return json;
}

}  // namespace

Json ParseJson(std::string_view text) {
  static constexpr int kDeepest = 300;
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > kDeepest) throw Corrupt("JSON is nested more than {} deep", kDeepest);
      return true;
    });
  } catch (const Json::exception& error) {
    throw Corrupt("{}", error.what());
  }
}

Actions ParseActions(std::string text) {
  thread_local simdjson::dom::parser parser;
  const size_t size = text.size();
  text.resize(size + simdjson::SIMDJSON_PADDING);
  std::string_view rest(text.data(), size);
  if (Trim(rest).empty()) throw Corrupt("it is empty");
  Actions actions;
  for (int64_t number = 1; !rest.empty(); ++number) {
    const std::string_view whole = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
    const std::string_view line = Trim(whole);
    if (line.empty()) continue;
    simdjson::dom::object object;
    if (const auto error =
            parser.parse(line.data(), line.size(), /*realloc_if_needed=*/false).get(object))
      throw Corrupt("line {} is no JSON object: {}", number, simdjson::error_message(error));
    for (const auto [kind, value] : object) {
      if (value.is_object()) ReadAction(kind, JsonRecord(value.get_object().value()), actions);
    }
  }
  return actions;
}

void ForEachAction(const Actions& actions, const std::function<void(const char*, Json)>& visit) {
  if (actions.info) visit("commitInfo", InfoJson(*actions.info));
  if (actions.protocol) visit("protocol", ProtocolJson(*actions.protocol));
  if (actions.metadata) visit("metaData", MetadataJson(*actions.metadata));
  for (const auto& [application, transaction] : actions.transactions) {
    Json json = {{"appId", application}, {"version", transaction.version}};
    SetIfPresent(json, "lastUpdated", transaction.updated_ms);
    visit("txn", std::move(json));
  }
  for (const auto& [name, domain] : actions.domains)
    visit("domainMetadata", {{"domain", name},
                             {"configuration", domain.configuration},
                             {"removed", domain.is_removed}});
  for (const FileActionPtr& file : actions.removes) {
    Json json = FileJson(*file);
    json["deletionTimestamp"] = file->time_ms;
    json["extendedFileMetadata"] = file->size.has_value();
    visit("remove", std::move(json));
  }
  for (const FileActionPtr& file : actions.adds) {
    Json json = FileJson(*file);
    json["modificationTime"] = file->time_ms;
    if (!file->stats.empty()) json["stats"] = file->stats;
    if (!file->clustering_provider.empty()) json["clusteringProvider"] = file->clustering_provider;
    visit("add", std::move(json));
  }
  for (const FileActionPtr& file : actions.changes) visit("cdc", FileJson(*file));
}

std::string ToJsonLines(const Actions& actions) {
  std::string text;
  try {
    ForEachAction(actions, [&](const char* kind, const Json& action) {
      text += fmt::format("{{\"{}\":{}}}\n", kind, action.dump());
    });
  } catch (const Json::type_error&) {
    throw Invalid("a Delta log cannot hold a property or partition value that is not UTF-8");
  }
  return text;
}

}  // namespace tarn::delta
