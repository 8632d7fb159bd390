#include "tarn/storage/object_store.h"

#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/base/units.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

class RelocatedStore final : public ForwardingStore {
 public:
  RelocatedStore(StorePtr inner, std::string recorded, std::string actual)
      : ForwardingStore(std::move(inner)),
        recorded_(std::move(recorded)),
        actual_(std::move(actual)) {}

 private:
  std::string Resolve(const std::string& location) const override {
    return Relocate(location, recorded_, actual_);
  }

  std::string recorded_;
  std::string actual_;
};

class ConfinedStore final : public ForwardingStore {
 public:
  ConfinedStore(StorePtr inner, std::vector<std::string> folders)
      : ForwardingStore(std::move(inner)), folders_(std::move(folders)) {}

 private:
  std::string Resolve(const std::string& location) const override {
    RequireWithin(location, folders_);
    return location;
  }

  std::vector<std::string> folders_;
};

}  // namespace

std::string ObjectReader::Read(int64_t offset, int64_t length) const {
  if (offset < 0 || length < 0 || length > size() - offset) {
    throw Corrupt("{} bytes at offset {} lie outside a file of {} bytes", length, offset, size());
  }
  std::string bytes(length, '\0');
  ReadAt(offset, length, bytes.data());
  return bytes;
}

void CopyObject(const ObjectReader& from, ObjectWriter& to, const std::stop_token& stop) {
  constexpr int64_t kStep = 8 * kMiB;
  for (int64_t offset = 0; offset < from.size(); offset += kStep) {
    ThrowIfStopped(stop);
    to.Append(from.Read(offset, std::min(kStep, from.size() - offset)));
  }
  to.Close();
}

std::string ObjectStore::Get(const std::string& location) {
  const auto reader = Open(location);
  return reader->Read(0, reader->size());
}

void ObjectStore::Put(const std::string& location, std::string_view bytes) {
  const auto writer = Create(location);
  writer->Append(bytes);
  writer->Close();
}

void ObjectStore::DeleteAll(std::span<const std::string> locations) {
  for (const std::string& location : locations) Delete(location);
}

void ObjectStore::TryDelete(const std::string& location) noexcept {
  try {
    Delete(location);
  } catch (const std::exception&) {
    return;
  }
}

void ForwardingStore::DeleteAll(std::span<const std::string> locations) {
  std::vector<std::string> resolved;
  resolved.reserve(locations.size());
  for (const std::string& location : locations) resolved.push_back(Resolve(location));
  inner_->DeleteAll(resolved);
}

StorePtr Relocated(StorePtr store, std::string recorded, std::string actual) {
  return std::make_shared<RelocatedStore>(std::move(store), std::move(recorded), std::move(actual));
}

StorePtr Confined(StorePtr store, std::vector<std::string> folders) {
  return std::make_shared<ConfinedStore>(std::move(store), std::move(folders));
}

}  // namespace tarn
