#pragma once

// librdkafka's lists of partitions.

#include <memory>

#include <librdkafka/rdkafka.h>

#include "tarn/kafka/client.h"

namespace tarn::kafka {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t>;

inline PartitionList ListOf(const TopicOffsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(0), rd_kafka_topic_partition_list_destroy);
  for (const auto& [topic, partitions] : offsets) {
    for (const auto& [partition, offset] : partitions)
      rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  }
  return list;
}

inline std::span<const rd_kafka_topic_partition_t> EntriesOf(
    const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<size_t>(list.cnt)};
}

}  // namespace tarn::kafka
