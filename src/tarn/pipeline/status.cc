#include "tarn/pipeline/status.h"

#include <set>

#include "tarn/base/text.h"

namespace tarn::pipeline {

namespace {

struct ClusterView {
  std::map<std::string, kafka::TopicInfo> topics;
  kafka::TopicOffsets lows;
  kafka::TopicOffsets highs;
  std::string error;
};

ClusterView Look(const ClusterSpec& cluster, std::span<const SpecPtr> pipelines) {
  ClusterView view;
  try {
    const kafka::Client client(cluster.ClientSettings(), /*timeout_ms=*/3000);
    view.topics = client.Describe(TopicsOf(client, pipelines));
    view.lows = client.OffsetsAt(view.topics, kafka::kEarliest);
    view.highs = client.OffsetsAt(view.topics, kafka::kLatest);
  } catch (const Error& error) {
    view = {.error = error.what()};
  }
  return view;
}

double RateOf(const Table& table, const Spec& spec, const std::string& topic, int64_t now_ms) {
  const int64_t window_ms = std::max<int64_t>(2 * spec.commit_interval_ms, 60'000);
  const std::string key = BookmarkKey(spec.SourceOf(topic));
  int64_t records = 0;
  for (const Version& version : table.versions()) {
    if (now_ms - version.timestamp_ms <= window_ms && version.summary.contains(key))
      records += GetNumber(version.summary, kRecordsTaken, 0);
  }
  return 1000.0 * static_cast<double>(records) / static_cast<double>(window_ms);
}

void AddProgress(const Catalog& catalog, const Spec& spec, const ClusterView& view,
                 TopicStatus& status) {
  const std::string& topic = status.state.topic;
  const TablePtr table = catalog.FindTable(status.table);
  const Bookmark bookmark =
      table ? table->BookmarkOf(spec.SourceOf(topic)).value_or(Bookmark()) : Bookmark();
  if (!bookmark.offsets.empty()) {
    status.last_commit_ms = bookmark.time_ms;
    status.records_per_second = RateOf(*table, spec, topic, catalog.clock().NowMs());
  }
  std::map<int32_t, TopicStatus::Partition> partitions;
  for (const auto& [number, offset] : bookmark.offsets) partitions[number] = {number, offset};
  if (view.highs.contains(topic)) {
    status.lag = 0;
    for (const auto& [number, end] : view.highs.at(topic)) {
      auto& partition = partitions.try_emplace(number, number).first->second;
      partition.end = end;
      *status.lag +=
          std::max<int64_t>(0, end - partition.committed.value_or(view.lows.at(topic).at(number)));
    }
  }
  for (const auto& [number, partition] : partitions) status.partitions.push_back(partition);
}

}  // namespace

std::vector<Status> StatusOf(const Catalog& catalog, const ClusterSpec& cluster,
                             std::span<const SpecPtr> pipelines) {
  const ClusterView view = Look(cluster, pipelines);
  std::map<std::string, std::map<std::string, StreamState>> states;
  for (const StreamState& state : catalog.pipelines().Streams())
    states[state.pipeline][state.topic] = state;
  std::vector<Status> all;
  for (const SpecPtr& spec : pipelines) {
    auto& own = states[spec->name];
    const auto add = [&](const std::string& topic) {
      own.try_emplace(topic, spec->name, topic, "", "running");
    };
    if (!spec->pattern) add(spec->topic);
    for (auto topic = view.topics.begin(); spec->pattern && topic != view.topics.end(); ++topic) {
      if (spec->Takes(topic->first)) add(topic->first);
    }
    Status& status = all.emplace_back(Status{.kafka_error = view.error});
    for (const auto& [topic, state] : own) {
      if (!spec->Takes(topic) ||
          (spec->pattern && view.error.empty() && !view.topics.contains(topic)))
        continue;
      status.topics.push_back({state, spec->TableFor(topic)});
      try {
        AddProgress(catalog, *spec, view, status.topics.back());
      } catch (const Error& error) {
        // One damaged table does not hide the others.
        status.topics.back().state.error = error.what();
      }
    }
  }
  return all;
}

}  // namespace tarn::pipeline
