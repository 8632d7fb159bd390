// The seam between Tarn and storage: objects, named by location. A location is an
// absolute path or a URI. Stores and readers are thread-safe; a writer belongs to one thread at a
// time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

class ObjectReader {
 public:
  virtual ~ObjectReader() = default;
  virtual int64_t size() const = 0;
  // Reads exactly `length` bytes, or throws.
  virtual void ReadAt(int64_t offset, int64_t length, void* out) const = 0;
  // Whether a read costs a round trip, so that few large ones beat many small ones.
  virtual bool is_remote() const { return false; }

  std::string Read(int64_t offset, int64_t length) const;
};

// An object that is dropped before Close() leaves nothing behind.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;
  virtual void Append(std::string_view bytes) = 0;
  // The object is durable when this returns.
  virtual void Close() = 0;
};

// Copies all bytes, a few MiB at a time, and closes `to`.
void CopyObject(const ObjectReader& from, ObjectWriter& to, const std::stop_token& stop);

// What a store knows about an object without reading it.
struct ObjectInfo {
  std::string location;  // Canonical.
  int64_t size = 0;
  std::optional<int64_t> modified_ms;
  std::optional<int64_t> accessed_ms;  // Of a local file.
  std::string link_target;             // Of a local file that is a symbolic link.
  std::string storage_class;           // On S3, where it may be empty for the standard one.
};

class ObjectStore {
 public:
  virtual ~ObjectStore() = default;
  // Throws kNotFound if there is no such object.
  virtual std::shared_ptr<ObjectReader> Open(const std::string& location) = 0;
  // Never replaces an object: throws kAlreadyExists.
  virtual std::unique_ptr<ObjectWriter> Create(const std::string& location) = 0;
  // The same in one of S3's storage classes, where the store has them.
  virtual std::unique_ptr<ObjectWriter> CreateInClass(const std::string& location,
                                                      const std::string& /*storage_class*/) {
    return Create(location);
  }
  // Each makes the object appear whole or not at all. The first throws kAlreadyExists if it exists.
  virtual void PutIfAbsent(const std::string& location, std::string_view bytes) = 0;
  virtual void Overwrite(const std::string& location, std::string_view bytes) = 0;
  // Deleting what does not exist is no error.
  virtual void Delete(const std::string& location) = 0;
  // The same for many objects, in batches where the store has them.
  virtual void DeleteAll(std::span<const std::string> locations);
  // Where folders exist by themselves.
  virtual void DeleteIfEmpty(const std::string& /*folder*/) {}

  // Nothing if there is no such object. Neither counts as a read.
  virtual std::optional<ObjectInfo> Stat(const std::string& location) = 0;
  // All objects under a folder, at any depth.
  std::vector<ObjectInfo> List(const std::string& folder) { return ListAfter(folder, ""); }
  // Those whose path inside the folder sorts after `name`.
  virtual std::vector<ObjectInfo> ListAfter(const std::string& folder, const std::string& name) = 0;

  // Keeps the object, under the same location, in a storage class or a local tier folder. An empty
  // folder stands for the location itself.
  virtual void Move(const std::string& location, const std::string& place) = 0;

  // Whether an object that is deleted there might live on as an earlier version.
  virtual bool MayKeepVersions(const std::string& /*location*/) { return false; }

  std::string Get(const std::string& location);
  void Put(const std::string& location, std::string_view bytes);
  // For clean-up: a file that cannot be deleted stays as an orphan, which harms nothing.
  void TryDelete(const std::string& location) noexcept;
};

using StorePtr = std::shared_ptr<ObjectStore>;

// Passes every call on, but drops a storage class. The base of stores that change only some calls.
class ForwardingStore : public ObjectStore {
 public:
  explicit ForwardingStore(StorePtr inner) : inner_(std::move(inner)) {}

  std::shared_ptr<ObjectReader> Open(const std::string& location) override {
    return inner_->Open(Resolve(location));
  }
  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    return inner_->Create(Resolve(location));
  }
  void PutIfAbsent(const std::string& location, std::string_view bytes) override {
    inner_->PutIfAbsent(Resolve(location), bytes);
  }
  void Overwrite(const std::string& location, std::string_view bytes) override {
    inner_->Overwrite(Resolve(location), bytes);
  }
  void Delete(const std::string& location) override { inner_->Delete(Resolve(location)); }
  void DeleteAll(std::span<const std::string> locations) override;
  void DeleteIfEmpty(const std::string& folder) override { inner_->DeleteIfEmpty(Resolve(folder)); }
  std::optional<ObjectInfo> Stat(const std::string& location) override {
    return inner_->Stat(Resolve(location));
  }
  std::vector<ObjectInfo> ListAfter(const std::string& folder, const std::string& name) override {
    return inner_->ListAfter(Resolve(folder), name);
  }
  void Move(const std::string& location, const std::string& place) override {
    inner_->Move(Resolve(location), place);
  }
  bool MayKeepVersions(const std::string& location) override {
    return inner_->MayKeepVersions(Resolve(location));
  }

 protected:
  virtual std::string Resolve(const std::string& location) const { return location; }

 private:
  StorePtr inner_;
};

// A view of `store` in which locations under `recorded` are found under `actual`.
StorePtr Relocated(StorePtr store, std::string recorded, std::string actual);

// A view of `store` that throws kDenied for whatever lies outside `folders`.
StorePtr Confined(StorePtr store, std::vector<std::string> folders);

}  // namespace tarn
