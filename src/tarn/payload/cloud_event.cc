#include "tarn/payload/cloud_event.h"

#include "tarn/base/crypto.h"
#include "tarn/payload/column.h"
#include "tarn/payload/json_parser.h"

namespace tarn::payload {

std::optional<CloudEvent> CloudEvent::Of(const kafka::Record& record) {
  if (record.headers.empty()) return std::nullopt;
  CloudEvent event;
  kafka::ForEachHeader(record.headers, [&](std::string_view name, kafka::Bytes value) {
    if (!value) return;
    if (name.starts_with("ce_") && IsUtf8(name) && IsUtf8(*value))
      event.attributes[std::string(name.substr(3))] = *value;
    if (EqualsIgnoreCase(name, "content-type"))
      event.is_structured =
          record.value && Lower(*value).starts_with("application/cloudevents+json");
  });
  if (!event.is_structured)
    return event.attributes.empty() ? std::nullopt : std::optional(std::move(event));
  thread_local JsonParser parser;
  parser.Parse(*record.value, [&](JsonValue object) {
    for (simdjson::ondemand::field member : object.get_object()) {
      const std::string name(member.unescaped_key(false).value());
      JsonValue value = member.value();
      if (value.type() == JsonKind::null) continue;
      std::string text(name != "data" && value.type() == JsonKind::string
                           ? value.get_string().value()
                           : RawJson(value));
      if (name == "data") {
        event.data = std::move(text);
      } else if (name == "data_base64") {
        event.data = FromBase64(text);
        if (!event.data) throw Invalid("the event's data_base64 is not base64");
      } else {
        event.attributes[name] = std::move(text);
      }
    }
  });
  return event;
}

}  // namespace tarn::payload
