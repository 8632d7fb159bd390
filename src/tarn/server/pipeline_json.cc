#include "tarn/server/pipeline_json.h"

namespace tarn::server {

namespace {

// Adds up the figures of one topic or several.
Json FiguresOf(std::span<const pipeline::TopicStatus> topics, bool is_paused, int64_t now_ms) {
  std::optional<int64_t> lag = 0;
  std::optional<int64_t> last_commit_ms;
  std::optional<int64_t> stale_ms;
  double rate = 0;
  std::map<std::string, size_t> states;
  const StreamState* failed = nullptr;
  for (const pipeline::TopicStatus& topic : topics) {
    lag = lag && topic.lag ? std::optional(*lag + *topic.lag) : std::nullopt;
    last_commit_ms = std::max(last_commit_ms, topic.last_commit_ms);
    if (topic.last_commit_ms)
      stale_ms = std::max<std::optional<int64_t>>(
          stale_ms, topic.lag == 0 ? 0 : now_ms - *topic.last_commit_ms);
    rate += topic.records_per_second;
    ++states[topic.state.state];
    const auto weight = [](const StreamState& state) {
      return std::pair(state.state != "running", state.error_ms);
    };
    if (!topic.state.error.empty() && (failed == nullptr || weight(topic.state) > weight(*failed)))
      failed = &topic.state;
  }
  return {{"State", is_paused            ? "paused"
                    : states.empty()     ? "running"
                    : states.size() == 1 ? states.begin()->first
                                         : "degraded"},
          {"Lag", NumberOrNull(lag)},
          {"LastCommitTime", TimeOrNull(last_commit_ms)},
          {"FreshnessSeconds", stale_ms ? Json(static_cast<double>(*stale_ms) / 1000) : Json()},
          {"RecordsPerSecond", rate},
          {"LastError", failed != nullptr ? Json(failed->error) : Json()},
          {"LastErrorCause", failed != nullptr ? OrNull(failed->cause) : Json()},
          {"LastErrorTime", failed != nullptr ? Json(TimeText(failed->error_ms)) : Json()}};
}

}  // namespace

const std::string& PipelineShape() {
  static const std::string kShape = fmt::format(
      R"({{"Name": "string", "Spec": "object", "ConsumerGroup": "string", "Paused": "boolean",
      "KafkaError": "string?", {0}, "Topics": [{{"Topic": "string", "Table": "string", "DeadLetterTable": "string",
      {0}, "Partitions": [{{"Partition": "integer", "Committed": "integer?", "End": "integer?"}}]}}]}})",
      R"("State": "string", "Lag": "integer?", "LastCommitTime": "string?", "FreshnessSeconds": "number?",
      "RecordsPerSecond": "number", "LastError": "string?", "LastErrorCause": "string?", "LastErrorTime": "string?")");
  return kShape;
}

Json PipelineJson(const PipelineInfo& pipeline, int64_t now_ms) {
  const auto& [stored, spec, group, status] = pipeline;
  Json json = FiguresOf(status.topics, stored.is_paused, now_ms);
  if (!status.kafka_error.empty()) json["Lag"] = nullptr;
  json.update({{"Name", stored.name},
               {"Spec", Json::parse(stored.spec)},
               {"ConsumerGroup", group},
               {"Paused", stored.is_paused},
               {"KafkaError", OrNull(status.kafka_error)},
               {"Topics", Json::array()}});
  for (const pipeline::TopicStatus& topic : status.topics) {
    Json& one = json["Topics"].emplace_back(FiguresOf({&topic, 1}, stored.is_paused, now_ms));
    one.update({{"Topic", topic.state.topic},
                {"Table", topic.table.ToString()},
                {"DeadLetterTable", spec->DeadLettersFor(topic.state.topic).ToString()},
                {"Partitions", Json::array()}});
    for (const auto& [number, committed, end] : topic.partitions)
      one["Partitions"].push_back({{"Partition", number},
                                   {"Committed", NumberOrNull(committed)},
                                   {"End", NumberOrNull(end)}});
  }
  return json;
}

}  // namespace tarn::server
