#include "tarn/storage/local_store.h"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tarn/base/ids.h"
#include "tarn/base/scope_exit.h"
#include "tarn/base/units.h"
#include "tarn/storage/local_file.h"
#include "tarn/storage/local_tiers.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

std::string LocalPath(const std::string& location) {
  if (IsRemote(location)) throw Unsupported("cannot reach {}: this takes a local path", location);
  return Canonical(location);
}

std::optional<int64_t> Milliseconds(const timespec& time) {
  if (time.tv_sec <= 0) return std::nullopt;
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

class LocalReader final : public ObjectReader {
 public:
  explicit LocalReader(std::string path) : file_(std::move(path), O_RDONLY) {
    const struct stat status = file_.Status();
    if (S_ISDIR(status.st_mode)) throw SystemError("read", file_.path(), EISDIR);
    size_ = status.st_size;
  }

  int64_t size() const override { return size_; }
  void ReadAt(int64_t offset, int64_t length, void* out) const override {
    file_.ReadAt(offset, length, out);
  }

 private:
  LocalFile file_;
  int64_t size_ = 0;
};

class LocalWriter final : public ObjectWriter {
 public:
  explicit LocalWriter(std::string path) : file_(std::move(path), O_WRONLY | O_CREAT | O_EXCL) {}
  ~LocalWriter() override {
    if (!closed_) unlink(file_.path().c_str());
  }

  void Append(std::string_view bytes) override {
    if (buffer_.size() + bytes.size() <= kBufferSize) {
      buffer_ += bytes;
      return;
    }
    Write(buffer_);
    buffer_.clear();
    Write(bytes);
  }

  void Close() override {
    Write(buffer_);
    if (started_ > 0) file_.Truncate(written_);  // Gives back what was reserved and not filled.
    file_.Sync();
    SyncParent(file_.path());
    closed_ = true;
  }

 private:
  static constexpr size_t kBufferSize = 64 * kKiB;
  static constexpr int64_t kStride = 4 * kMiB;

  void Write(std::string_view bytes) {
    file_.Write(bytes);
    written_ += std::ssize(bytes);
    if (written_ - started_ < kStride) return;
    // Two hints, which may fail. Starting the disk early spares Close() a wait for the whole file,
    // and reserving blocks in bulk spares each write the file system's accounting.
    sync_file_range(file_.descriptor(), started_, written_ - started_, SYNC_FILE_RANGE_WRITE);
    fallocate(file_.descriptor(), FALLOC_FL_KEEP_SIZE, written_, 2 * kStride);
    started_ = written_;
  }

  LocalFile file_;
  std::string buffer_;
  int64_t written_ = 0;
  int64_t started_ = 0;
  bool closed_ = false;
};

// Writes under a hidden name, and has `place` give the finished file its own.
void Publish(const std::string& path, std::string_view bytes,
             int (*place)(const char*, const char*)) {
  MakeFolder(ParentOf(path));
  const std::string draft = fmt::format("{}/.{}.tmp", ParentOf(path), NewUuid());
  const ScopeExit remove([&] { unlink(draft.c_str()); });
  const LocalFile file(draft, O_WRONLY | O_CREAT | O_EXCL);
  file.Write(bytes);
  file.Sync();
  if (place(draft.c_str(), path.c_str()) != 0) throw SystemError("create", path);
  // Hadoop would hold the checksums of an earlier file against this one.
  unlink(fmt::format("{}/.{}.crc", ParentOf(path), BaseName(path)).c_str());
  SyncParent(path);
}

class LocalStore final : public ObjectStore {
 public:
  std::shared_ptr<ObjectReader> Open(const std::string& location) override {
    return std::make_shared<LocalReader>(LocalPath(location));
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    std::string path = LocalPath(location);
    MakeFolder(ParentOf(path));
    return std::make_unique<LocalWriter>(std::move(path));
  }

  void PutIfAbsent(const std::string& location, std::string_view bytes) override {
    Publish(LocalPath(location), bytes, link);
  }
  void Overwrite(const std::string& location, std::string_view bytes) override {
    Publish(LocalPath(location), bytes, rename);
  }

  void Delete(const std::string& location) override {
    const std::string path = LocalPath(location);
    const std::string target = LinkTarget(path);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw SystemError("delete", path);
    if (IsTierTarget(target, path)) DeleteTierTarget(target);
  }

  void DeleteIfEmpty(const std::string& folder) override { rmdir(LocalPath(folder).c_str()); }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    const std::string path = LocalPath(location);
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      throw SystemError("read", path);
    }
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return ObjectInfo{.location = path,
                      .size = status.st_size,
                      .modified_ms = Milliseconds(status.st_mtim),
                      .accessed_ms = Milliseconds(status.st_atim),
                      .link_target = LinkTarget(path)};
  }

  std::vector<ObjectInfo> ListAfter(const std::string& folder, const std::string& name) override {
    const std::string path = LocalPath(folder);
    std::vector<ObjectInfo> objects;
    try {
      if (!std::filesystem::is_directory(path)) return objects;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
        if (std::string_view(entry.path().native()).substr(path.size() + 1) <= name) continue;
        if (auto object = Stat(entry.path())) {
          objects.push_back(*std::move(object));
        } else if (struct stat link{}; entry.path().extension() == kMovingExtension &&
                                       lstat(entry.path().c_str(), &link) == 0) {
          // A move that was killed leaves a link, which leads nowhere once its target is swept.
          objects.push_back({.location = entry.path(), .modified_ms = Milliseconds(link.st_mtim)});
        }
      }
    } catch (const std::filesystem::filesystem_error& error) {
      throw SystemError("list", path, error.code().value());
    }
    return objects;
  }

  void Move(const std::string& location, const std::string& place) override {
    MoveLocalFile(LocalPath(location), place);
  }
};

}  // namespace

StorePtr MakeLocalStore() { return std::make_shared<LocalStore>(); }

}  // namespace tarn
