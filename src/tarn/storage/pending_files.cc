#include "tarn/storage/pending_files.h"

namespace tarn {

class PendingFiles::Writer final : public ObjectWriter {
 public:
  Writer(PendingFiles& owner, std::unique_ptr<ObjectWriter> inner)
      : owner_(owner), inner_(std::move(inner)) {}

  void Append(std::string_view bytes) override { inner_->Append(bytes); }

  void Close() override {
    constexpr size_t kMostAtOnce = 32;
    owner_.WaitUntil(kMostAtOnce - 1);
    const std::scoped_lock lock(owner_.mutex_);
    owner_.closing_.emplace_back(
        std::async(std::launch::async, [inner = std::move(inner_)] { inner->Close(); }));
  }

 private:
  PendingFiles& owner_;
  std::unique_ptr<ObjectWriter> inner_;
};

PendingFiles::~PendingFiles() {
  closing_.clear();  // Waits for them.
  for (const std::string& location : created_) TryDelete(location);
}

std::unique_ptr<ObjectWriter> PendingFiles::Create(const std::string& location) {
  auto writer = std::make_unique<Writer>(*this, ForwardingStore::Create(location));
  Adopt(location);
  return writer;
}

void PendingFiles::Adopt(const std::string& location) {
  const std::scoped_lock lock(mutex_);
  created_.push_back(location);
}

void PendingFiles::WaitUntil(size_t still_closing) {
  const std::scoped_lock lock(mutex_);
  // A failure stays in the queue, so that no later call can pass over it.
  for (; closing_.size() > still_closing; closing_.pop_front()) closing_.front().get();
}

void PendingFiles::Keep() {
  const std::scoped_lock lock(mutex_);
  created_.clear();
}

}  // namespace tarn
