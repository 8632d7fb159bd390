#include "tarn/kafka/fetcher.h"

#include "tarn/kafka/partition_list.h"

namespace tarn::kafka {

namespace {

Settings ForFetching(Settings settings) {
  // librdkafka's own would queue 64 MB, and then pause for a second.
  settings.insert({{"queued.max.messages.kbytes", "4096"},
                   {"queued.min.messages", "10000"},
                   {"fetch.max.bytes", "2097152"},
                   {"fetch.queue.backoff.ms", "5"},
                   {"fetch.wait.max.ms", "100"},
                   {"check.crcs", "true"}});
  // Assigning partitions needs the name of a group, though it is never joined.
  settings.emplace("group.id", "tarn");
  settings["enable.auto.commit"] = settings["enable.auto.offset.store"] = "false";
  settings["enable.partition.eof"] = "true";
  settings["auto.offset.reset"] = "error";
  return settings;
}

Bytes BytesAt(const void* bytes, size_t size) {
  return bytes != nullptr ? Bytes({static_cast<const char*>(bytes), size}) : std::nullopt;
}

}  // namespace

Fetcher::Fetcher(const Settings& settings) : Client(ForFetching(settings)) {
  rd_kafka_poll_set_consumer(handle());
}

Fetcher::~Fetcher() {
  Release();
  rd_kafka_assign(handle(), nullptr);
}

void Fetcher::Release() {
  if (message_ != nullptr) rd_kafka_message_destroy(std::exchange(message_, nullptr));
}

void Fetcher::Start(const TopicOffsets& offsets) {
  if (offsets.empty()) return;
  const Owned<rd_kafka_error_t> error(rd_kafka_incremental_assign(handle(), ListOf(offsets).get()),
                                      rd_kafka_error_destroy);
  if (error) throw Failure("start reading", rd_kafka_error_string(error.get()));
}

void Fetcher::Stop(const TopicOffsets& partitions) {
  if (partitions.empty()) return;
  const Owned<rd_kafka_error_t> error(
      rd_kafka_incremental_unassign(handle(), ListOf(partitions).get()), rd_kafka_error_destroy);
  if (error) throw Failure("stop reading", rd_kafka_error_string(error.get()));
}

const Fetched* Fetcher::Poll(int timeout_ms) {
  Release();
  message_ = rd_kafka_consumer_poll(handle(), timeout_ms);
  // librdkafka reconnects by itself, so only what concerns a topic is passed on.
  if (message_ == nullptr || message_->rkt == nullptr) return nullptr;
  fetched_ = {.topic = rd_kafka_topic_name(message_->rkt),
              .record = Record{message_->partition, message_->offset}};
  rd_kafka_resp_err_t error = message_->err;
  rd_kafka_headers_t* headers = nullptr;
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) error = rd_kafka_message_headers(message_, &headers);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR && error != RD_KAFKA_RESP_ERR__NOENT) {
    fetched_.kind = error == RD_KAFKA_RESP_ERR__PARTITION_EOF       ? Fetched::kEnd
                    : error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ? Fetched::kOutOfRange
                                                                    : Fetched::kFailure;
    fetched_.error =
        message_->err == error ? rd_kafka_message_errstr(message_) : rd_kafka_err2str(error);
    return &fetched_;
  }
  headers_.clear();
  for (size_t i = 0; headers != nullptr && i < rd_kafka_header_cnt(headers); ++i) {
    const char* name = nullptr;
    const void* value = nullptr;
    size_t size = 0;
    rd_kafka_header_get_all(headers, i, &name, &value, &size);
    AppendHeader(headers_, name, BytesAt(value, size));
  }
  fetched_.record = Record{message_->partition,
                           message_->offset,
                           rd_kafka_message_timestamp(message_, nullptr),
                           BytesAt(message_->key, message_->key_len),
                           BytesAt(message_->payload, message_->len),
                           headers_};
  return &fetched_;
}

}  // namespace tarn::kafka
