#pragma once

// CloudEvents in Kafka records, in binary or structured mode.

#include <map>
#include <optional>
#include <string>

#include "tarn/kafka/record.h"

namespace tarn::payload {

struct CloudEvent {
  // Nothing if the record is no event. Throws kInvalidInput if a structured one is not JSON.
  static std::optional<CloudEvent> Of(const kafka::Record& record);

  std::map<std::string, std::string, std::less<>> attributes;
  bool is_structured = false;
  std::optional<std::string> data;  // Of a structured one. Otherwise it is the record's value.
};

}  // namespace tarn::payload
