#pragma once

// A connection to a Kafka cluster, and what any client can ask of it. Thread-safe.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "tarn/base/error.h"

struct rd_kafka_s;
struct rd_kafka_conf_s;
struct rd_kafka_op_s;
struct rd_kafka_queue_s;
struct rd_kafka_AdminOptions_s;

namespace tarn::kafka {

// As librdkafka names them.
using Settings = std::map<std::string, std::string>;

// Throws unless librdkafka takes the setting.
void CheckSetting(const std::string& name, const std::string& value);

struct TopicInfo {
  std::string id;  // Empty on brokers before 2.8.
  int32_t partitions = 0;
  int32_t replicas = 0;  // Of its first partition.
};

Error MissingTopic(const std::string& topic);

// By topic and partition.
using TopicOffsets = std::map<std::string, std::map<int32_t, int64_t>>;
// In place of an offset or a time.
inline constexpr int64_t kEarliest = -2;
inline constexpr int64_t kLatest = -1;

// Each request throws kUnavailable if the cluster does not answer in time.
class Client {
 public:
  explicit Client(const Settings& settings, int timeout_ms = 10'000);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  std::vector<std::string> ListTopics() const;
  // Leaves out those that do not exist, or may not be described.
  std::map<std::string, TopicInfo> Describe(std::span<const std::string> topics) const;
  // Throws kNotFound in that case.
  TopicInfo Describe(const std::string& topic) const;
  // In each partition, the first offset from a time on. Open transactions lie after kLatest.
  TopicOffsets OffsetsAt(const std::map<std::string, TopicInfo>& topics, int64_t time_ms) const;

 protected:
  using Configure = void (*)(rd_kafka_conf_s*);
  Client(const Settings& settings, int timeout_ms, bool produces, Configure configure);

  rd_kafka_s* handle() const { return handle_; }
  // Sends one request of the admin API, and returns its answer.
  using Request = std::function<void(const rd_kafka_AdminOptions_s*, rd_kafka_queue_s*)>;
  std::shared_ptr<rd_kafka_op_s> Ask(std::string_view doing, const Request& send) const;
  // With what librdkafka has logged last, which names the cause.
  Error Failure(std::string_view doing, std::string_view error) const;

 private:
  static void NoteLog(const rd_kafka_s* handle, int level, const char* facility, const char* text);

  int timeout_ms_;
  rd_kafka_s* handle_ = nullptr;
  mutable std::mutex mutex_;
  std::string last_log_;
};

}  // namespace tarn::kafka
