#include "tarn/storage/local_file.h"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tarn/storage/location.h"

namespace tarn {

Error SystemError(std::string_view action, const std::string& path, int code) {
  ErrorKind kind = ErrorKind::kUnavailable;
  if (code == ENOENT || code == ENOTDIR) kind = ErrorKind::kNotFound;
  if (code == EEXIST) kind = ErrorKind::kAlreadyExists;
  if (code == EACCES || code == EPERM || code == EROFS) kind = ErrorKind::kDenied;
  return {kind, "cannot {} {}: {}", action, path, std::generic_category().message(code)};
}

LocalFile::LocalFile(std::string path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0 && errno == EPERM && (flags & O_NOATIME) != 0)
    descriptor_ = open(path_.c_str(), (flags & ~O_NOATIME) | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw SystemError((flags & O_CREAT) != 0 ? "create" : "open", path_);
}

LocalFile::~LocalFile() { close(descriptor_); }

struct stat LocalFile::Status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw SystemError("read", path_);
  return status;
}

void LocalFile::ReadAt(int64_t offset, int64_t length, void* out) const {
  for (int64_t done = 0; done < length;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(out) + done, length - done, offset + done);
    if (count == 0) throw Corrupt("{} ends before byte {}", path_, offset + length);
    if (count < 0 && errno != EINTR) throw SystemError("read", path_);
    if (count > 0) done += count;
  }
}

void LocalFile::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw SystemError("write", path_);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void LocalFile::Truncate(int64_t size) const {
  if (ftruncate(descriptor_, size) != 0) throw SystemError("write", path_);
}

void LocalFile::Sync() const {
  if (fsync(descriptor_) != 0) throw SystemError("sync", path_);
}

void SyncParent(const std::string& path) {
  LocalFile(ParentOf(path), O_RDONLY | O_DIRECTORY).Sync();
}

void MakeFolder(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return;
  MakeFolder(ParentOf(path));
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw SystemError("create", path);
  SyncParent(path);
}

std::string LinkTarget(const std::string& path) {
  std::error_code no_link;
  return std::filesystem::read_symlink(path, no_link);
}

}  // namespace tarn
