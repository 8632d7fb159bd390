#include "tarn/kafka/producer.h"

#include "tarn/base/resources.h"
#include "tarn/kafka/partition_list.h"

namespace tarn::kafka {

namespace {

Settings ForProducing(Settings settings) {
  settings.erase("group.id");
  settings.insert({{"partitioner", "murmur2_random"},
                   {"queue.buffering.max.kbytes", "65536"},
                   {"message.max.bytes", "67108864"},
                   {"message.timeout.ms", "60000"}});
  settings["enable.idempotence"] = "true";
  return settings;
}

void NoteDelivery(rd_kafka_t*, const rd_kafka_message_t* message, void*) {
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
    *static_cast<std::string*>(message->_private) = rd_kafka_err2str(message->err);
}

}  // namespace

Producer::Producer(const Settings& settings, std::string topic, std::stop_token stop)
    : Client(ForProducing(settings), 10'000, /*produces=*/true,
             [](rd_kafka_conf_t* configuration) {
               rd_kafka_conf_set_dr_msg_cb(configuration, NoteDelivery);
             }),
      topic_(std::move(topic)),
      stop_(std::move(stop)) {}

void Producer::Wait() {
  rd_kafka_poll(handle(), 10);
  ThrowIfStopped(stop_);
  if (!failure_.empty()) throw Failure("write to " + topic_, failure_);
}

void Producer::Send(const Record& record) {
  const auto start = [](Bytes bytes) {
    return bytes ? const_cast<char*>(bytes->empty() ? "" : &(*bytes)[0]) : nullptr;
  };
  const auto size = [](Bytes bytes) { return bytes.value_or("").size(); };
  Owned<rd_kafka_headers_t> headers(rd_kafka_headers_new(0), rd_kafka_headers_destroy);
  ForEachHeader(record.headers, [&](std::string_view name, Bytes value) {
    rd_kafka_header_add(headers.get(), start(name), std::ssize(name), start(value),
                        static_cast<ssize_t>(size(value)));
  });
  for (;; Wait()) {
    const rd_kafka_resp_err_t error = rd_kafka_producev(
        handle(), RD_KAFKA_V_TOPIC(topic_.c_str()), RD_KAFKA_V_PARTITION(record.partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(start(record.key), size(record.key)),
        RD_KAFKA_V_VALUE(start(record.value), size(record.value)),
        RD_KAFKA_V_HEADERS(headers.get()),
        RD_KAFKA_V_TIMESTAMP(std::max<int64_t>(record.timestamp_ms, 0)),
        RD_KAFKA_V_OPAQUE(&failure_), RD_KAFKA_V_END);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL)
      throw Failure("write to " + topic_, rd_kafka_err2str(error));
  }
  std::ignore = headers.release();
}

void Producer::Flush() {
  do {
    Wait();
  } while (rd_kafka_outq_len(handle()) > 0);
}

}  // namespace tarn::kafka
