#include "tarn/storage/s3_classes.h"

#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/GetBucketVersioningRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>

#include "tarn/base/scope_exit.h"
#include "tarn/base/units.h"
#include "tarn/storage/s3_clients.h"

namespace tarn {
namespace {

namespace model = Aws::S3::Model;

class ClassChange {
 public:
  ClassChange(S3Service& s3, const S3Path& path, const std::string& storage_class)
      : client_(s3.clients().s3),
        path_(path),
        class_(model::StorageClassMapper::GetStorageClassForName(storage_class)),
        head_(Checked(client_.HeadObject(Request<model::HeadObjectRequest>()))) {}

  void Make() const {
    constexpr int64_t kLargestCopy = 5 * kGiB;
    if (head_.GetContentLength() > kLargestCopy) return CopyInParts();
    Checked(client_.CopyObject(FromSource(ForTarget<model::CopyObjectRequest>())));
  }

 private:
  template <typename T>
  T Request() const {
    return T().WithBucket(path_.bucket).WithKey(path_.key);
  }

  // A copy would take the bucket's encryption, and not the object's.
  template <typename T>
  T ForTarget() const {
    T request = Request<T>().WithStorageClass(class_);
    if (head_.GetServerSideEncryption() != model::ServerSideEncryption::NOT_SET)
      request.SetServerSideEncryption(head_.GetServerSideEncryption());
    if (!head_.GetSSEKMSKeyId().empty()) request.SetSSEKMSKeyId(head_.GetSSEKMSKeyId());
    return request;
  }

  template <typename T>
  T FromSource(T request) const {
    return request.WithCopySource(path_.bucket + "/" + path_.key)
        .WithCopySourceIfMatch(head_.GetETag());
  }

  template <typename Result>
  Result Checked(const Aws::Utils::Outcome<Result, Aws::S3::S3Error>& outcome) const {
    if (!outcome.IsSuccess()) throw S3Failure("move", path_, outcome.GetError());
    return outcome.GetResult();
  }

  void CopyInParts() const {
    std::string upload =
        Checked(
            client_.CreateMultipartUpload(
                ForTarget<model::CreateMultipartUploadRequest>().WithMetadata(head_.GetMetadata())))
            .GetUploadId();
    const ScopeExit abort([&] {
      if (!upload.empty())
        client_.AbortMultipartUpload(
            Request<model::AbortMultipartUploadRequest>().WithUploadId(upload));
    });
    model::CompletedMultipartUpload parts;
    const int64_t size = head_.GetContentLength();
    for (int number = 1; (number - 1) * kGiB < size; ++number) {
      const auto part = Checked(client_.UploadPartCopy(
          FromSource(Request<model::UploadPartCopyRequest>())
              .WithUploadId(upload)
              .WithPartNumber(number)
              .WithCopySourceRange(fmt::format("bytes={}-{}", (number - 1) * kGiB,
                                               std::min(number * kGiB, size) - 1))));
      parts.AddParts(model::CompletedPart().WithPartNumber(number).WithETag(
          part.GetCopyPartResult().GetETag()));
    }
    Checked(client_.CompleteMultipartUpload(
        Request<model::CompleteMultipartUploadRequest>().WithUploadId(upload).WithMultipartUpload(
            parts)));
    upload.clear();
  }

  const Aws::S3::S3Client& client_;
  const S3Path& path_;
  model::StorageClass class_;
  model::HeadObjectResult head_;
};

}  // namespace

std::optional<ObjectInfo> StatS3Object(S3Service& s3, const S3Path& path) {
  const auto head = s3.clients().s3.HeadObject(
      model::HeadObjectRequest().WithBucket(path.bucket).WithKey(path.key));
  if (!head.IsSuccess()) {
    if (static_cast<int>(head.GetError().GetResponseCode()) == 404) return std::nullopt;
    throw S3Failure("read", path, head.GetError());
  }
  const auto& object = head.GetResult();
  return ObjectInfo{
      .location = path.ToString(),
      .size = object.GetContentLength(),
      .modified_ms = S3Milliseconds(object.GetLastModified()),
      .storage_class = model::StorageClassMapper::GetNameForStorageClass(object.GetStorageClass())};
}

void SetS3StorageClass(S3Service& s3, const S3Path& path, const std::string& storage_class) {
  ClassChange(s3, path, storage_class).Make();
}

bool MayKeepVersions(S3Service& s3, const std::string& bucket) {
  const auto outcome =
      s3.clients().s3.GetBucketVersioning(model::GetBucketVersioningRequest().WithBucket(bucket));
  return !outcome.IsSuccess() ||
         outcome.GetResult().GetStatus() != model::BucketVersioningStatus::NOT_SET;
}

}  // namespace tarn
