// An open file on a local disk, and the calls around it that make changes durable.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>

#include <sys/stat.h>

#include "tarn/base/error.h"

namespace tarn {

Error SystemError(std::string_view action, const std::string& path, int code = errno);

class LocalFile {
 public:
  // `flags` are those of open(2). O_NOATIME is left out where the process may not use it.
  LocalFile(std::string path, int flags);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  struct stat Status() const;

  // Each moves all of the bytes, or throws.
  void ReadAt(int64_t offset, int64_t length, void* out) const;
  void Write(std::string_view bytes) const;

  void Truncate(int64_t size) const;
  void Sync() const;

 private:
  std::string path_;
  int descriptor_;
};

// A new name is durable only once the folder that holds it is.
void SyncParent(const std::string& path);

void MakeFolder(const std::string& path);

// Empty if `path` is no symbolic link.
std::string LinkTarget(const std::string& path);

}  // namespace tarn
