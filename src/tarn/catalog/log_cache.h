// The logs of Delta tables, each with what it has read. Thread-safe.
#pragma once

#include <map>
#include <mutex>

#include "tarn/storage/object_store.h"

namespace tarn {

namespace delta {
class Log;
}

class LogCache {
 public:
  LogCache(StorePtr store, int threads) : store_(std::move(store)), threads_(threads) {}

  std::shared_ptr<delta::Log> Of(const std::string& location);
  void Forget(const std::string& location);

 private:
  StorePtr store_;
  int threads_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<delta::Log>> logs_;
  size_t uses_ = 0;
};

}  // namespace tarn
