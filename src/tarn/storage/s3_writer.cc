#include "tarn/storage/s3_writer.h"

#include <sstream>
#include <utility>

#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include "tarn/base/ids.h"
#include "tarn/base/units.h"
#include "tarn/storage/s3_clients.h"

namespace tarn {
namespace {

namespace model = Aws::S3::Model;

// Metadata by which a writer recognises its own object.
constexpr const char* kWriterKey = "tarn-writer";

class S3Writer final : public ObjectWriter {
 public:
  S3Writer(std::shared_ptr<S3Service> s3, S3Path path, std::string storage_class, bool overwrites)
      : s3_(std::move(s3)),
        client_(s3_->clients().s3),
        path_(std::move(path)),
        storage_class_(std::move(storage_class)),
        overwrites_(overwrites) {}

  ~S3Writer() override {
    if (!upload_.empty())
      client_.AbortMultipartUpload(
          Request<model::AbortMultipartUploadRequest>().WithUploadId(upload_));
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      // Parts grow, since an object may have only 10,000.
      const size_t part_size = 8 * kMiB * (1 + parts_.GetParts().size() / 1000);
      if (buffer_.size() == part_size) SendPart();
      const std::string_view piece = bytes.substr(0, part_size - buffer_.size());
      buffer_ += piece;
      bytes.remove_prefix(piece.size());
    }
  }

  void Close() override {
    if (upload_.empty()) {
      return Finish(client_.PutObject(Guarded(Described(WithBuffer<model::PutObjectRequest>()))));
    }
    SendPart();
    Finish(client_.CompleteMultipartUpload(Guarded(
        Request<model::CompleteMultipartUploadRequest>().WithUploadId(upload_).WithMultipartUpload(
            parts_))));
    upload_.clear();
  }

 private:
  template <typename T>
  T Request() const {
    return T().WithBucket(path_.bucket).WithKey(path_.key);
  }

  template <typename T>
  T Guarded(T request) const {
    if (!overwrites_) request.SetIfNoneMatch("*");
    return request;
  }

  template <typename T>
  T Described(T request) const {
    request.AddMetadata(kWriterKey, id_);
    if (!storage_class_.empty())
      request.SetStorageClass(model::StorageClassMapper::GetStorageClassForName(storage_class_));
    return request;
  }

  // Empties the buffer.
  template <typename T>
  T WithBuffer() {
    using Aws::Utils::HashingUtils;
    T request = Request<T>();
    request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(buffer_)));
    request.SetContentLength(std::ssize(buffer_));
    request.SetBody(std::make_shared<std::stringstream>(std::exchange(buffer_, {})));
    return request;
  }

  template <typename Outcome>
  auto Checked(const Outcome& outcome) const {
    if (!outcome.IsSuccess()) throw S3Failure("write", path_, outcome.GetError());
    return outcome.GetResult();
  }

  void SendPart() {
    if (upload_.empty()) {
      upload_ = Checked(client_.CreateMultipartUpload(
                            Described(Request<model::CreateMultipartUploadRequest>())))
                    .GetUploadId();
    }
    const int number = static_cast<int>(parts_.GetParts().size()) + 1;
    const auto part = Checked(client_.UploadPart(
        WithBuffer<model::UploadPartRequest>().WithUploadId(upload_).WithPartNumber(number)));
    parts_.AddParts(model::CompletedPart().WithPartNumber(number).WithETag(part.GetETag()));
  }

  // After a lost reply the SDK tries again, and is refused because its first try succeeded.
  template <typename Outcome>
  void Finish(const Outcome& outcome) const {
    if (outcome.IsSuccess()) return;
    if (const auto head = client_.HeadObject(Request<model::HeadObjectRequest>());
        head.IsSuccess()) {
      const auto& metadata = head.GetResult().GetMetadata();
      if (metadata.contains(kWriterKey) && metadata.at(kWriterKey) == id_) return;
    }
    Checked(outcome);
  }

  std::shared_ptr<S3Service> s3_;
  const Aws::S3::S3Client& client_;
  S3Path path_;
  std::string storage_class_;
  bool overwrites_;
  std::string id_ = NewUuid();
  std::string buffer_;
  std::string upload_;  // The id of an unfinished multipart upload.
  model::CompletedMultipartUpload parts_;
};

}  // namespace

std::unique_ptr<ObjectWriter> CreateS3Object(std::shared_ptr<S3Service> s3, S3Path path,
                                             std::string storage_class, bool overwrites) {
  return std::make_unique<S3Writer>(std::move(s3), std::move(path), std::move(storage_class),
                                    overwrites);
}

}  // namespace tarn
