#include "tarn/storage/local_store.h"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tarn/base/error.h"
#include "tarn/base/units.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

Error SystemError(std::string_view action, const std::string& path, int code = errno) {
  ErrorKind kind = ErrorKind::kUnavailable;
  if (code == ENOENT || code == ENOTDIR) kind = ErrorKind::kNotFound;
  if (code == EEXIST) kind = ErrorKind::kAlreadyExists;
  if (code == EACCES || code == EPERM || code == EROFS) kind = ErrorKind::kDenied;
  return {kind, "cannot {} {}: {}", action, path, std::generic_category().message(code)};
}

std::string LocalPath(const std::string& location) {
  if (IsRemote(location)) {
    throw Unsupported("cannot reach {}: this takes a local path", location);
  }
  return Canonical(location);
}

class File {
 public:
  File(std::string path, int flags)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) throw SystemError((flags & O_CREAT) != 0 ? "create" : "open", path_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }

  void Sync() const {
    if (fsync(descriptor_) != 0) throw SystemError("sync", path_);
  }

 private:
  std::string path_;
  int descriptor_;
};

// A new name is durable only once the folder that holds it is.
void SyncParent(const std::string& path) { File(ParentOf(path), O_RDONLY | O_DIRECTORY).Sync(); }

void MakeFolder(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return;
  MakeFolder(ParentOf(path));
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw SystemError("create", path);
  SyncParent(path);
}

class LocalReader final : public ObjectReader {
 public:
  explicit LocalReader(std::string path) : file_(std::move(path), O_RDONLY) {
    struct stat status{};
    if (fstat(file_.descriptor(), &status) != 0) throw SystemError("read", file_.path());
    if (S_ISDIR(status.st_mode)) throw SystemError("read", file_.path(), EISDIR);
    size_ = status.st_size;
  }

  int64_t size() const override { return size_; }

  void ReadAt(int64_t offset, int64_t length, void* out) const override {
    for (int64_t done = 0; done < length;) {
      const ssize_t count =
          pread(file_.descriptor(), static_cast<char*>(out) + done, length - done, offset + done);
      if (count == 0) throw Corrupt("{} ends before byte {}", file_.path(), offset + length);
      if (count < 0 && errno != EINTR) throw SystemError("read", file_.path());
      if (count > 0) done += count;
    }
  }

 private:
  File file_;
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
    file_.Sync();
    SyncParent(file_.path());
    closed_ = true;
  }

 private:
  static constexpr size_t kBufferSize = 64 * kKiB;

  void Write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(file_.descriptor(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) throw SystemError("write", file_.path());
      if (count <= 0) continue;
      bytes.remove_prefix(count);
      written_ += count;
    }
    // Start the disk early, so that Close() does not wait for the whole file. Only a hint.
    if (written_ - started_ >= 4 * kMiB) {
      sync_file_range(file_.descriptor(), started_, written_ - started_, SYNC_FILE_RANGE_WRITE);
      started_ = written_;
    }
  }

  File file_;
  std::string buffer_;
  int64_t written_ = 0;
  int64_t started_ = 0;
  bool closed_ = false;
};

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

  void Delete(const std::string& location) override {
    const std::string path = LocalPath(location);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw SystemError("delete", path);
  }

  std::vector<std::string> List(const std::string& folder) override {
    const std::string path = LocalPath(folder);
    std::vector<std::string> locations;
    try {
      if (!std::filesystem::is_directory(path)) return locations;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
        if (entry.is_regular_file()) locations.push_back(entry.path());
      }
    } catch (const std::filesystem::filesystem_error& error) {
      throw SystemError("list", path, error.code().value());
    }
    return locations;
  }
};

}  // namespace

StorePtr MakeLocalStore() { return std::make_shared<LocalStore>(); }

}  // namespace tarn
