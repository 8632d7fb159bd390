// The files that an uncommitted change has written. They are deleted when the last owner lets go,
// unless Keep() was called, which a commit does as soon as it may have taken effect. Thread-safe.
#pragma once

#include <mutex>

#include "tarn/storage/object_store.h"

namespace tarn {

class PendingFiles final : public ForwardingStore {
 public:
  using ForwardingStore::ForwardingStore;
  ~PendingFiles() override {
    for (const std::string& location : created_) TryDelete(location);
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    auto writer = ForwardingStore::Create(location);
    const std::scoped_lock lock(mutex_);
    created_.push_back(location);
    return writer;
  }

  void Keep() {
    const std::scoped_lock lock(mutex_);
    created_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> created_;
};

}  // namespace tarn
