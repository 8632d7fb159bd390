// The files that an uncommitted change has written. They are deleted when the last owner lets go,
// unless Keep() was called, which a commit does as soon as it may have taken effect. Thread-safe.
//
// Closing waits for the disk, so here it goes on in the background, for many files at once. They
// are durable, and may be read or committed, only after Settle().
#pragma once

#include <deque>
#include <future>
#include <mutex>

#include "tarn/storage/object_store.h"

namespace tarn {

class PendingFiles final : public ForwardingStore {
 public:
  using ForwardingStore::ForwardingStore;
  ~PendingFiles() override;

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override;

  // For a file that another process has written.
  void Adopt(const std::string& location);

  // Waits for every file that has been closed, and throws if one of them failed.
  void Settle() { WaitUntil(0); }
  void Keep();

 private:
  class Writer;

  void WaitUntil(size_t still_closing);

  std::mutex mutex_;
  std::vector<std::string> created_;
  std::deque<std::shared_future<void>> closing_;
};

}  // namespace tarn
