#include "tarn/kafka/group_member.h"

#include "tarn/base/clock.h"
#include "tarn/kafka/partition_list.h"

namespace tarn::kafka {

namespace {

Settings ForGroup(Settings settings, const std::string& group) {
  settings.emplace("topic.metadata.refresh.interval.ms", "30000");
  // How long the partitions of a server that was killed lie idle.
  settings.emplace("session.timeout.ms", "15000");
  settings["group.id"] = group;
  settings["enable.auto.commit"] = "false";
  settings["partition.assignment.strategy"] = "cooperative-sticky";
  return settings;
}

}  // namespace

GroupMember::GroupMember(const Settings& settings, const std::string& group)
    : Client(ForGroup(settings, group), 10'000, /*produces=*/false,
             [](rd_kafka_conf_t* configuration) {
               rd_kafka_conf_set_events(configuration,
                                        RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR);
             }) {
  rd_kafka_poll_set_consumer(handle());
}

GroupMember::~GroupMember() {
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_get_consumer(handle()),
                                      rd_kafka_queue_destroy);
  rd_kafka_error_destroy(rd_kafka_consumer_close_queue(handle(), queue.get()));
  // Without a broker, the session runs out by itself.
  for (const Stopwatch watch; rd_kafka_consumer_closed(handle()) == 0 && watch.Seconds() < 3;
       SystemClock().Sleep(std::chrono::milliseconds(5)))
    Serve();
}

void GroupMember::Subscribe(const std::set<std::string>& topics) {
  TopicOffsets all;
  for (const std::string& topic : topics) all[topic][RD_KAFKA_PARTITION_UA] = 0;
  if (const auto error = topics.empty() ? rd_kafka_unsubscribe(handle())
                                        : rd_kafka_subscribe(handle(), ListOf(all).get()))
    throw Failure("subscribe", rd_kafka_err2str(error));
}

void GroupMember::Poll() {
  Serve();
  if (const auto error = rd_kafka_fatal_error(handle(), nullptr, 0))
    throw Failure("stay in the consumer group", rd_kafka_err2str(error));
}

void GroupMember::Serve() {
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_get_consumer(handle()),
                                      rd_kafka_queue_destroy);
  while (const Owned<rd_kafka_event_t> event{rd_kafka_queue_poll(queue.get(), 0),
                                             rd_kafka_event_destroy}) {
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_REBALANCE) {
      // librdkafka recovers from the others by itself.
      if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
          code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT ||
          code == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL ||
          code == RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED)
        refusal_ = rd_kafka_event_error_string(event.get());
      continue;
    }
    const bool gains = code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    if (gains) refusal_.clear();
    for (const auto& entry : EntriesOf(*rd_kafka_event_topic_partition_list(event.get()))) {
      if (gains) assignment_[entry.topic].insert(entry.partition);
      if (!gains) assignment_[entry.topic].erase(entry.partition);
    }
    // The group keeps its own account of who has what, so an empty list is answer enough.
    rd_kafka_error_destroy((gains ? rd_kafka_incremental_assign : rd_kafka_incremental_unassign)(
        handle(), ListOf({}).get()));
  }
}

void GroupMember::Commit(const TopicOffsets& offsets) const {
  const PartitionList list = ListOf(offsets);
  if (list->cnt > 0) rd_kafka_commit(handle(), list.get(), /*async=*/1);
}

}  // namespace tarn::kafka
