#pragma once

// Reads the committed records of given partitions, from given offsets. It is in no group.

#include "tarn/kafka/client.h"
#include "tarn/kafka/record.h"

struct rd_kafka_message_s;

namespace tarn::kafka {

struct Fetched {
  enum Kind {
    kRecord,
    kEnd,  // All before the record's offset has been read. Only its place is set.
    kOutOfRange,
    kFailure,
  };
  Kind kind = kRecord;
  std::string_view topic;
  Record record;
  std::string_view error;
};

// For one thread.
class Fetcher : public Client {
 public:
  explicit Fetcher(const Settings& settings);
  ~Fetcher();

  void Start(const TopicOffsets& offsets);
  // Nothing that was fetched for these partitions is delivered afterwards.
  void Stop(const TopicOffsets& partitions);
  // Null if nothing came. It is good until the next call.
  const Fetched* Poll(int timeout_ms);

 private:
  void Release();

  rd_kafka_message_s* message_ = nullptr;
  Fetched fetched_;
  std::string headers_;
};

}  // namespace tarn::kafka
