#include "tarn/kafka/client.h"

#include <array>

#include "tarn/base/http_client.h"
#include "tarn/kafka/partition_list.h"

namespace tarn::kafka {

namespace {

Owned<rd_kafka_conf_t> ConfigurationOf(const Settings& settings) {
  Owned<rd_kafka_conf_t> configuration(rd_kafka_conf_new(), rd_kafka_conf_destroy);
  std::array<char, 512> error{};
  for (const auto& [name, value] : settings) {
    if (rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), error.data(),
                          error.size()) != RD_KAFKA_CONF_OK)
      throw Invalid("the client setting \"{}\" is wrong: {}", name, error.data())
          .Hint("the settings are librdkafka's");
  }
  return configuration;
}

}  // namespace

void CheckSetting(const std::string& name, const std::string& value) {
  ConfigurationOf({{name, value}});
}

Client::Client(const Settings& settings, int timeout_ms)
    : Client(settings, timeout_ms, /*produces=*/false, nullptr) {}

Client::Client(const Settings& settings, int timeout_ms, bool produces, Configure configure)
    : timeout_ms_(timeout_ms) {
  Settings all = settings;
  all.insert({{"client.id", "tarn"},
              {"allow.auto.create.topics", "false"},
              {"enable.metrics.push", "false"}});
  if (const std::string authorities = SystemCaFile();
      !authorities.empty() && !all.contains("ssl.ca.pem"))
    all.emplace("ssl.ca.location", authorities);
  if (!produces) all["isolation.level"] = "read_committed";
  auto configuration = ConfigurationOf(all);
  rd_kafka_conf_set_opaque(configuration.get(), this);
  rd_kafka_conf_set_log_cb(configuration.get(), NoteLog);
  if (configure != nullptr) configure(configuration.get());
  std::array<char, 512> error{};
  handle_ = rd_kafka_new(produces ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, configuration.get(),
                         error.data(), error.size());
  if (handle_ == nullptr) throw Invalid("cannot start a Kafka client: {}", error.data());
  std::ignore = configuration.release();
}

Client::~Client() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

void Client::NoteLog(const rd_kafka_s* handle, int level, const char*, const char* text) {
  constexpr int kError = 3;
  if (level > kError || handle == nullptr) return;
  auto* client = static_cast<Client*>(rd_kafka_opaque(handle));
  const std::string_view line = text;
  if (line.ends_with("brokers are down")) return;
  const std::scoped_lock lock(client->mutex_);
  // The first part names a thread.
  client->last_log_ = line.starts_with("[thrd:") ? line.substr(line.find("]: ") + 3) : line;
}

Error Client::Failure(std::string_view doing, std::string_view error) const {
  const std::scoped_lock lock(mutex_);
  return Error(ErrorKind::kUnavailable, "cannot {}: {}{}{}", doing, error,
               last_log_.empty() ? "" : "; ", last_log_)
      .Hint("check the brokers, and the cluster's client settings");
}

std::shared_ptr<rd_kafka_event_t> Client::Ask(std::string_view doing, const Request& send) const {
  const Owned<rd_kafka_AdminOptions_t> options(
      rd_kafka_AdminOptions_new(handle_, RD_KAFKA_ADMIN_OP_ANY), rd_kafka_AdminOptions_destroy);
  rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_ms_, nullptr, 0);
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(handle_), rd_kafka_queue_destroy);
  send(options.get(), queue.get());
  Owned<rd_kafka_event_t> event(rd_kafka_queue_poll(queue.get(), 2 * timeout_ms_),
                                rd_kafka_event_destroy);
  if (!event || rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw Failure(doing, event ? rd_kafka_err2str(rd_kafka_event_error(event.get())) : "no answer");
  return event;
}

std::vector<std::string> Client::ListTopics() const {
  const rd_kafka_metadata_t* metadata = nullptr;
  if (const auto error = rd_kafka_metadata(handle_, 1, nullptr, &metadata, timeout_ms_))
    throw Failure("list Kafka's topics", rd_kafka_err2str(error));
  const Owned<const rd_kafka_metadata_t> owner(metadata, rd_kafka_metadata_destroy);
  std::vector<std::string> names;
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt))
    names.emplace_back(topic.topic);
  return names;
}

std::map<std::string, TopicInfo> Client::Describe(std::span<const std::string> topics) const {
  std::map<std::string, TopicInfo> found;
  if (topics.empty()) return found;
  std::vector<const char*> names;
  for (const std::string& topic : topics) names.push_back(topic.c_str());
  const Owned<rd_kafka_TopicCollection_t> wanted(
      rd_kafka_TopicCollection_of_topic_names(names.data(), names.size()),
      rd_kafka_TopicCollection_destroy);
  const auto event = Ask("reach Kafka", [&](const auto* options, auto* queue) {
    rd_kafka_DescribeTopics(handle_, wanted.get(), options, queue);
  });
  size_t count = 0;
  const auto** descriptions = rd_kafka_DescribeTopics_result_topics(
      rd_kafka_event_DescribeTopics_result(event.get()), &count);
  for (const rd_kafka_TopicDescription_t* topic : std::span(descriptions, count)) {
    size_t partitions = 0;
    const auto** parts = rd_kafka_TopicDescription_partitions(topic, &partitions);
    if (partitions == 0) continue;
    size_t replicas = 0;
    rd_kafka_TopicPartitionInfo_replicas(parts[0], &replicas);
    const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(topic);
    const bool has_id = rd_kafka_Uuid_most_significant_bits(id) != 0 ||
                        rd_kafka_Uuid_least_significant_bits(id) != 0;
    found[rd_kafka_TopicDescription_name(topic)] = {has_id ? rd_kafka_Uuid_base64str(id) : "",
                                                    static_cast<int32_t>(partitions),
                                                    static_cast<int32_t>(replicas)};
  }
  return found;
}

TopicInfo Client::Describe(const std::string& topic) const {
  const auto found = Describe({&topic, 1});
  if (found.empty()) throw MissingTopic(topic);
  return found.begin()->second;
}

Error MissingTopic(const std::string& topic) {
  return NotFound("the topic {} does not exist, or Tarn may not describe it", topic);
}

TopicOffsets Client::OffsetsAt(const std::map<std::string, TopicInfo>& topics,
                               int64_t time_ms) const {
  if (topics.empty()) return {};
  // The end is asked first, so that no record slips in between the two answers.
  TopicOffsets offsets = time_ms < 0 ? TopicOffsets() : OffsetsAt(topics, kLatest);
  TopicOffsets times;
  for (const auto& [topic, info] : topics) {
    for (int32_t partition = 0; partition < info.partitions; ++partition)
      times[topic][partition] = time_ms;
  }
  const PartitionList list = ListOf(times);
  if (const auto error = rd_kafka_offsets_for_times(handle_, list.get(), timeout_ms_))
    throw Failure("get offsets from Kafka", rd_kafka_err2str(error));
  for (const auto& entry : EntriesOf(*list)) {
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR)
      throw Failure(fmt::format("get the offsets of {}", entry.topic), rd_kafka_err2str(entry.err));
    if (entry.offset >= 0) offsets[entry.topic][entry.partition] = entry.offset;
  }
  return offsets;
}

}  // namespace tarn::kafka
