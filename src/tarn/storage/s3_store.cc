// The store that joins S3 to the local file system.
#include <map>
#include <thread>

#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/storage/local_store.h"
#include "tarn/storage/location.h"
#include "tarn/storage/s3_classes.h"
#include "tarn/storage/s3_clients.h"
#include "tarn/storage/s3_reader.h"
#include "tarn/storage/s3_writer.h"

namespace tarn {
namespace {

namespace model = Aws::S3::Model;

class Store final : public ObjectStore {
 public:
  explicit Store(std::shared_ptr<S3Service> s3) : s3_(std::move(s3)) {}

  std::shared_ptr<ObjectReader> Open(const std::string& location) override {
    return IsRemote(location) ? OpenS3Object(s3_, S3Path::Parse(location)) : local_->Open(location);
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    return CreateInClass(location, "");
  }

  std::unique_ptr<ObjectWriter> CreateInClass(const std::string& location,
                                              const std::string& storage_class) override {
    return IsRemote(location) ? CreateS3Object(s3_, S3Path::Parse(location), storage_class)
                              : local_->Create(location);
  }

  void PutIfAbsent(const std::string& location, std::string_view bytes) override {
    IsRemote(location) ? Put(location, bytes) : local_->PutIfAbsent(location, bytes);
  }

  void Overwrite(const std::string& location, std::string_view bytes) override {
    if (!IsRemote(location)) return local_->Overwrite(location, bytes);
    const auto writer = CreateS3Object(s3_, S3Path::Parse(location), "", /*overwrites=*/true);
    writer->Append(bytes);
    writer->Close();
  }

  void Delete(const std::string& location) override {
    if (!IsRemote(location)) return local_->Delete(location);
    const S3Path path = S3Path::Parse(location);
    const auto outcome = s3_->clients().s3.DeleteObject(
        model::DeleteObjectRequest().WithBucket(path.bucket).WithKey(path.key));
    if (!outcome.IsSuccess()) throw S3Failure("delete", path, outcome.GetError());
  }

  void DeleteAll(std::span<const std::string> locations) override {
    constexpr size_t kLargestBatch = 1000;
    std::map<std::string, std::vector<std::string>> batches;
    std::vector<std::string> failures;
    for (const std::string& location : locations) {
      if (!IsRemote(location)) {
        local_->Delete(location);
        continue;
      }
      auto [bucket, key] = S3Path::Parse(location);
      auto& keys = batches[bucket];
      keys.push_back(std::move(key));
      if (keys.size() == kLargestBatch) DeleteBatch(bucket, std::exchange(keys, {}), failures);
    }
    for (auto& [bucket, keys] : batches) DeleteBatch(bucket, std::move(keys), failures);
    if (failures.empty()) return;
    const size_t count = failures.size();
    failures.resize(std::min<size_t>(count, 5));
    throw Error(ErrorKind::kUnavailable, "cannot delete {}: {}{}", Counted(count, "file"),
                Join(failures, "; "), count > failures.size() ? "; ..." : "")
        .Hint("all others were deleted");
  }

  void DeleteIfEmpty(const std::string& folder) override {
    if (!IsRemote(folder)) local_->DeleteIfEmpty(folder);
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    return IsRemote(location) ? StatS3Object(*s3_, S3Path::Parse(location))
                              : local_->Stat(location);
  }

  void Move(const std::string& location, const std::string& place) override {
    IsRemote(location) ? SetS3StorageClass(*s3_, S3Path::Parse(location), place)
                       : local_->Move(location, place);
  }

  bool MayKeepVersions(const std::string& location) override {
    return IsRemote(location) && tarn::MayKeepVersions(*s3_, S3Path::Parse(location).bucket);
  }

  std::vector<ObjectInfo> ListAfter(const std::string& folder, const std::string& name) override {
    if (!IsRemote(folder)) return local_->ListAfter(folder, name);
    const S3Path path = S3Path::Parse(folder);
    model::ListObjectsV2Request request;
    request.WithBucket(path.bucket).WithPrefix(path.key.empty() ? "" : path.key + "/");
    if (!name.empty()) request.SetStartAfter(request.GetPrefix() + name);
    for (std::vector<ObjectInfo> objects;;) {
      const auto page = s3_->clients().s3.ListObjectsV2(request);
      if (!page.IsSuccess()) throw S3Failure("list", path, page.GetError());
      for (const auto& object : page.GetResult().GetContents()) {
        // Some tools mark folders with empty objects.
        if (object.GetKey().ends_with('/')) continue;
        objects.push_back(
            {.location = S3Path{path.bucket, object.GetKey()}.ToString(),
             .size = object.GetSize(),
             .modified_ms = S3Milliseconds(object.GetLastModified()),
             .storage_class = model::ObjectStorageClassMapper::GetNameForObjectStorageClass(
                 object.GetStorageClass())});
      }
      if (!page.GetResult().GetIsTruncated()) return objects;
      request.SetContinuationToken(page.GetResult().GetNextContinuationToken());
    }
  }

 private:
  // A batch succeeds as a whole even where its keys are refused or throttled.
  void DeleteBatch(const std::string& bucket, std::vector<std::string> keys,
                   std::vector<std::string>& failures) {
    using Aws::Utils::HashingUtils;
    for (int attempt = 0; !keys.empty(); ++attempt) {
      if (attempt > 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(S3BackoffMs(attempt - 1)));
      model::Delete batch;
      for (const std::string& key : std::exchange(keys, {}))
        batch.AddObjects(model::ObjectIdentifier().WithKey(key));
      auto request =
          model::DeleteObjectsRequest().WithBucket(bucket).WithDelete(batch.WithQuiet(true));
      request.SetAdditionalCustomHeaderValue(
          "content-md5",
          HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload())));
      const auto outcome = s3_->clients().s3.DeleteObjects(request);
      if (!outcome.IsSuccess()) throw S3Failure("delete from", {bucket}, outcome.GetError());
      for (const model::Error& error : outcome.GetResult().GetErrors()) {
        const std::string& code = error.GetCode();
        if (attempt < kS3Retries && (code == "SlowDown" || code == "InternalError")) {
          keys.push_back(error.GetKey());
        } else if (code != "NoSuchKey") {
          failures.push_back(
              fmt::format("{} ({})", S3Path{bucket, error.GetKey()}.ToString(), code));
        }
      }
    }
  }

  std::shared_ptr<S3Service> s3_;
  StorePtr local_ = MakeLocalStore();
};

}  // namespace

StorePtr MakeStore(std::shared_ptr<S3Service> s3) { return std::make_shared<Store>(std::move(s3)); }

}  // namespace tarn
