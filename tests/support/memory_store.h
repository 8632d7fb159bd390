// Objects in memory, with the times of a given clock. As on a disk, an object shows while it grows.
#pragma once

#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "tarn/base/clock.h"
#include "tarn/base/error.h"
#include "tarn/storage/location.h"
#include "tarn/storage/object_store.h"

namespace tarn::test {

class MemoryStore final : public ObjectStore {
 public:
  explicit MemoryStore(std::shared_ptr<Clock> clock = std::make_shared<SystemClock>())
      : clock_(std::move(clock)) {}

  std::shared_ptr<ObjectReader> Open(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    return std::make_shared<Reader>(Require(location).bytes);
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    PutIfAbsent(location, "");
    return std::make_unique<Writer>(*this, location);
  }

  void PutIfAbsent(const std::string& location, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    if (Stat(location)) throw Error(ErrorKind::kAlreadyExists, "{} already exists", location);
    Overwrite(location, bytes);
  }

  void Overwrite(const std::string& location, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    objects_[Canonical(location)] = {std::make_shared<std::string>(bytes), clock_->NowMs()};
  }

  // Does nothing if the object has been deleted meanwhile.
  void Extend(const std::string& location, std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (Stat(location)) Require(location).bytes->append(bytes);
  }

  void Delete(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    objects_.erase(Canonical(location));
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(Canonical(location));
    return found == objects_.end() ? std::nullopt : std::optional(InfoOf(*found));
  }

  std::vector<ObjectInfo> ListAfter(const std::string& folder, const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    const std::string prefix = Canonical(folder) + "/";
    std::vector<ObjectInfo> listed;
    for (auto next = objects_.upper_bound(prefix + name);
         next != objects_.end() && next->first.starts_with(prefix); ++next)
      listed.push_back(InfoOf(*next));
    return listed;
  }

  void Move(const std::string& location, const std::string& place) override {
    const std::scoped_lock lock(mutex_);
    Object& object = Require(location);
    object = {object.bytes, clock_->NowMs(), place};
  }

 private:
  struct Object {
    std::shared_ptr<std::string> bytes;
    int64_t modified_ms = 0;
    std::string storage_class;
  };

  class Reader final : public ObjectReader {
   public:
    explicit Reader(std::shared_ptr<const std::string> bytes)
        : bytes_(std::move(bytes)), size_(std::ssize(*bytes_)) {}

    int64_t size() const override { return size_; }
    void ReadAt(int64_t offset, int64_t length, void* out) const override {
      if (offset < 0 || length < 0 || length > size_ - offset) throw Corrupt("it is cut short");
      if (length > 0) std::memcpy(out, bytes_->data() + offset, length);
    }

   private:
    std::shared_ptr<const std::string> bytes_;
    int64_t size_;
  };

  class Writer final : public ObjectWriter {
   public:
    Writer(MemoryStore& store, std::string location)
        : store_(store), location_(std::move(location)) {}
    ~Writer() override {
      if (!is_closed_) store_.TryDelete(location_);
    }

    void Append(std::string_view bytes) override { store_.Extend(location_, bytes); }
    void Close() override { is_closed_ = true; }

   private:
    MemoryStore& store_;
    std::string location_;
    bool is_closed_ = false;
  };

  static ObjectInfo InfoOf(const std::pair<const std::string, Object>& entry) {
    return {.location = entry.first,
            .size = std::ssize(*entry.second.bytes),
            .modified_ms = entry.second.modified_ms,
            .storage_class = entry.second.storage_class};
  }

  Object& Require(const std::string& location) {
    const auto found = objects_.find(Canonical(location));
    if (found == objects_.end()) throw NotFound("{} does not exist", location);
    return found->second;
  }

  std::shared_ptr<Clock> clock_;
  std::recursive_mutex mutex_;
  std::map<std::string, Object> objects_;
};

}  // namespace tarn::test
