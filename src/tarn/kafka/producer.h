#pragma once

// Writes records to a topic, once each and in order. For one thread.

#include <stop_token>

#include "tarn/kafka/client.h"
#include "tarn/kafka/record.h"

namespace tarn::kafka {

class Producer : public Client {
 public:
  Producer(const Settings& settings, std::string topic, std::stop_token stop);

  // A negative partition is chosen by the key, as Java's producer does it.
  void Send(const Record& record);
  // Throws unless all have been stored.
  void Flush();

 private:
  void Wait();

  std::string topic_;
  std::stop_token stop_;
  std::string failure_;
};

}  // namespace tarn::kafka
