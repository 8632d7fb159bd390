#include "tarn/kafka/admin.h"

#include <array>
#include <thread>

#include "tarn/kafka/partition_list.h"

namespace tarn::kafka {
namespace {

// An array of librdkafka's objects, as its requests take them.
template <typename T, void (*kDestroy)(T*)>
struct Arguments {
  T* Add(T* item) { return owned.emplace_back(all.emplace_back(item), kDestroy).get(); }

  std::vector<T*> all;
  std::vector<Owned<T>> owned;
};
using ConfigResources = Arguments<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy>;

void RequireDone(const char* doing, const char* topic, rd_kafka_resp_err_t code, const char* why) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return;
  throw Invalid("Kafka refuses to {} the topic {}: {}", doing, topic,
                why != nullptr && *why != '\0' ? why : rd_kafka_err2str(code));
}

void RequireDone(const char* doing, std::span<const rd_kafka_topic_result_t*> results) {
  for (const auto* result : results)
    RequireDone(doing, rd_kafka_topic_result_name(result), rd_kafka_topic_result_error(result),
                rd_kafka_topic_result_error_string(result));
}

void RequireDone(const char* doing, const rd_kafka_ConfigResource_t* result) {
  RequireDone(doing, rd_kafka_ConfigResource_name(result), rd_kafka_ConfigResource_error(result),
              rd_kafka_ConfigResource_error_string(result));
}

// Brokers learn of a change a moment after the controller has made it.
void AwaitMetadata(const std::function<bool()>& is_seen) {
  for (int attempt = 0; attempt < 200 && !is_seen(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

}  // namespace

std::map<std::string, TopicConfig> Admin::ConfigsOf(std::span<const std::string> topics) const {
  std::map<std::string, TopicConfig> configs;
  if (topics.empty()) return configs;
  ConfigResources asked;
  for (const std::string& topic : topics)
    asked.Add(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const auto event = Ask("get the settings of topics", [&](const auto* options, auto* queue) {
    rd_kafka_DescribeConfigs(handle(), asked.all.data(), asked.all.size(), options, queue);
  });
  size_t count = 0;
  const auto** results = rd_kafka_DescribeConfigs_result_resources(event.get(), &count);
  for (const auto* result : std::span(results, count)) {
    RequireDone("describe", result);
    TopicConfig& config = configs[rd_kafka_ConfigResource_name(result)];
    size_t size = 0;
    const auto** entries = rd_kafka_ConfigResource_configs(result, &size);
    for (const auto* entry : std::span(entries, size)) {
      const char* value = rd_kafka_ConfigEntry_value(entry);
      config[rd_kafka_ConfigEntry_name(entry)] = {
          value != nullptr ? value : "",
          rd_kafka_ConfigEntry_source(entry) == RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG};
    }
  }
  return configs;
}

void Admin::Create(std::span<const NewTopic> topics) const {
  Arguments<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> asked;
  std::vector<std::string> names;
  for (const NewTopic& topic : topics) {
    std::array<char, 512> error{};
    auto* made = rd_kafka_NewTopic_new(topic.name.c_str(), topic.partitions, topic.replicas,
                                       error.data(), error.size());
    if (made == nullptr) throw Invalid("cannot create the topic {}: {}", topic.name, error.data());
    asked.Add(made);
    for (const auto& [key, value] : topic.config)
      rd_kafka_NewTopic_set_config(made, key.c_str(), value.c_str());
    names.push_back(topic.name);
  }
  const auto event = Ask("create topics", [&](const auto* options, auto* queue) {
    rd_kafka_CreateTopics(handle(), asked.all.data(), asked.all.size(), options, queue);
  });
  size_t count = 0;
  const auto** results = rd_kafka_CreateTopics_result_topics(event.get(), &count);
  RequireDone("create", {results, count});
  AwaitMetadata([&] { return Describe(names).size() == names.size(); });
}

void Admin::GrowTo(const std::string& topic, int32_t partitions) const {
  std::array<char, 512> error{};
  auto* asked = rd_kafka_NewPartitions_new(topic.c_str(), partitions, error.data(), error.size());
  if (asked == nullptr) throw Invalid("cannot grow the topic {}: {}", topic, error.data());
  const Owned<rd_kafka_NewPartitions_t> owner(asked, rd_kafka_NewPartitions_destroy);
  const auto event = Ask("add partitions", [&](const auto* options, auto* queue) {
    rd_kafka_CreatePartitions(handle(), &asked, 1, options, queue);
  });
  size_t count = 0;
  const auto** results = rd_kafka_CreatePartitions_result_topics(event.get(), &count);
  RequireDone("grow", {results, count});
  AwaitMetadata([&] { return Describe(topic).partitions >= partitions; });
}

void Admin::SetConfig(const std::string& topic,
                      const std::map<std::string, std::optional<std::string>>& changes) const {
  ConfigResources asked;
  auto* resource = asked.Add(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  for (const auto& [key, value] : changes) {
    rd_kafka_error_destroy(rd_kafka_ConfigResource_add_incremental_config(
        resource, key.c_str(),
        value ? RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET : RD_KAFKA_ALTER_CONFIG_OP_TYPE_DELETE,
        value ? value->c_str() : nullptr));
  }
  const auto before = ConfigsOf({&topic, 1});
  const auto event = Ask("change a topic", [&](const auto* options, auto* queue) {
    rd_kafka_IncrementalAlterConfigs(handle(), asked.all.data(), 1, options, queue);
  });
  size_t count = 0;
  const auto** results = rd_kafka_IncrementalAlterConfigs_result_resources(event.get(), &count);
  for (const auto* result : std::span(results, count)) RequireDone("change", result);
  AwaitMetadata([&] { return ConfigsOf({&topic, 1}) != before; });
}

}  // namespace tarn::kafka
