#include "tarn/storage/s3_reader.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include <aws/s3/model/GetObjectRequest.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/storage/s3_clients.h"

namespace tarn {
namespace {

class S3Reader final : public ObjectReader {
 public:
  S3Reader(std::shared_ptr<S3Service> s3, S3Path path)
      : s3_(std::move(s3)), path_(std::move(path)) {
    auto outcome = Get(fmt::format("bytes=-{}", 256 * kKiB));
    // An empty object has no range.
    if (!outcome.IsSuccess() && static_cast<int>(outcome.GetError().GetResponseCode()) == 416)
      return;
    tail_.bytes = BodyOf(outcome);
    const std::string& range = outcome.GetResult().GetContentRange();
    size_ =
        ParseNumber<int64_t>(range.substr(range.rfind('/') + 1)).value_or(std::ssize(tail_.bytes));
    tail_.offset = size_ - std::ssize(tail_.bytes);
  }

  int64_t size() const override { return size_; }
  bool is_remote() const override { return true; }

  void ReadAt(int64_t offset, int64_t length, void* out) const override {
    if (offset < 0 || length > size_ - offset)
      throw Corrupt("{} ends before byte {}", path_.ToString(), offset + length);
    if (length == 0 || tail_.CopyTo(offset, length, out)) return;
    {
      const std::scoped_lock lock(mutex_);
      for (const Window& window : recent_) {
        if (window.CopyTo(offset, length, out)) return;
      }
    }
    const int64_t end = std::min(size_, offset + std::max(length, kLeastRead));
    auto outcome = Get(fmt::format("bytes={}-{}", offset, end - 1));
    Window window{offset, BodyOf(outcome)};
    if (std::ssize(window.bytes) != end - offset)
      throw Error(ErrorKind::kUnavailable, "the store sent another range of {}", path_.ToString());
    window.CopyTo(offset, length, out);
    if (length >= kLeastRead) return;
    const std::scoped_lock lock(mutex_);
    recent_.push_front(std::move(window));
    if (recent_.size() > 4) recent_.pop_back();
  }

 private:
  // A request takes about as long to start as this takes to transfer.
  static constexpr int64_t kLeastRead = kMiB;

  struct Window {
    int64_t offset = 0;
    std::string bytes;

    bool CopyTo(int64_t from, int64_t length, void* out) const {
      if (from < offset || from + length > offset + std::ssize(bytes)) return false;
      std::memcpy(out, bytes.data() + (from - offset), length);
      return true;
    }
  };

  Aws::S3::Model::GetObjectOutcome Get(const std::string& range) const {
    return s3_->clients().s3.GetObject(Aws::S3::Model::GetObjectRequest()
                                           .WithBucket(path_.bucket)
                                           .WithKey(path_.key)
                                           .WithRange(range));
  }

  std::string BodyOf(Aws::S3::Model::GetObjectOutcome& outcome) const {
    if (!outcome.IsSuccess()) throw S3Failure("read", path_, outcome.GetError());
    std::string bytes(outcome.GetResult().GetContentLength(), '\0');
    if (!outcome.GetResult().GetBody().read(bytes.data(), std::ssize(bytes)))
      throw Error(ErrorKind::kUnavailable, "the store sent only a part of {}", path_.ToString());
    return bytes;
  }

  std::shared_ptr<S3Service> s3_;
  S3Path path_;
  int64_t size_ = 0;
  Window tail_;
  mutable std::mutex mutex_;
  mutable std::deque<Window> recent_;
};

}  // namespace

std::shared_ptr<ObjectReader> OpenS3Object(std::shared_ptr<S3Service> s3, S3Path path) {
  return std::make_shared<S3Reader>(std::move(s3), std::move(path));
}

}  // namespace tarn
