#pragma once

// A Confluent-compatible schema registry. Thread-safe.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace tarn::kafka {

struct RegistrySettings {
  std::string url;            // Empty if there is none.
  std::string authorization;  // The value of the header.
  std::string ca_file;
};

struct RegisteredSchema {
  std::string type;  // AVRO, PROTOBUF or JSON.
  std::string text;
  // By the name under which they are used. Each comes after those that it needs itself.
  std::vector<std::pair<std::string, std::string>> references;
};

// Throws kNotFound only if the registry says that the id is unknown, and kUnavailable for every
// other failure, so that no outage is blamed on a record.
RegisteredSchema FetchSchema(const RegistrySettings& registry, int32_t id);

}  // namespace tarn::kafka
