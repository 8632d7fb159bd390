#pragma once

// Creates and changes topics. Each call is one request, however many topics it names.

#include <optional>

#include "tarn/kafka/client.h"

namespace tarn::kafka {

struct NewTopic {
  std::string name;
  int32_t partitions = -1;  // Here -1 stands for the broker's default.
  int32_t replicas = -1;
  Settings config;
};

struct ConfigValue {
  std::string text;
  bool is_own = false;  // Set on the topic, and not inherited from the broker.

  bool operator==(const ConfigValue&) const = default;
};
using TopicConfig = std::map<std::string, ConfigValue>;

class Admin : public Client {
 public:
  using Client::Client;

  std::map<std::string, TopicConfig> ConfigsOf(std::span<const std::string> topics) const;

  // Returns once the cluster describes them all. One that exists by now is no error.
  void Create(std::span<const NewTopic> topics) const;
  void GrowTo(const std::string& topic, int32_t partitions) const;
  // A setting without a value goes back to the broker's.
  void SetConfig(const std::string& topic,
                 const std::map<std::string, std::optional<std::string>>& changes) const;
};

}  // namespace tarn::kafka
