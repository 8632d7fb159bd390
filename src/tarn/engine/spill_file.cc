#include "tarn/engine/spill_file.h"

#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

#include "tarn/base/error.h"

namespace tarn {
namespace {

// Repeats `move`, a pread or pwrite of what is left, until `size` bytes have gone.
template <typename Move>
void MoveAll(int64_t size, const Move& move) {
  for (int64_t done = 0; done < size;) {
    const ssize_t count = move(done);
    if (count <= 0) {
      throw Error(ErrorKind::kUnavailable, "cannot set rows aside in a temporary file: {}",
                  std::generic_category().message(errno))
          .Hint("point TMPDIR at a folder with more room");
    }
    done += count;
  }
}

}  // namespace

SpillFile::SpillFile() {
  std::string path = std::filesystem::temp_directory_path() / "tarn-rows-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0)
    throw Error(ErrorKind::kUnavailable, "cannot create {}: {}", path,
                std::generic_category().message(errno));
  unlink(path.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

SpillFile::Extent SpillFile::Append(std::string_view bytes) {
  const Extent extent{size_.fetch_add(std::ssize(bytes)), std::ssize(bytes)};
  MoveAll(extent.size, [&](int64_t done) {
    return pwrite(descriptor_, &bytes[done], extent.size - done, extent.offset + done);
  });
  return extent;
}

void SpillFile::Read(Extent extent, void* out) const {
  MoveAll(extent.size, [&](int64_t done) {
    return pread(descriptor_, static_cast<char*>(out) + done, extent.size - done,
                 extent.offset + done);
  });
}

std::string SpillFile::Read(Extent extent) const {
  std::string bytes(extent.size, '\0');
  Read(extent, bytes.data());
  return bytes;
}

void SpillFile::Release(Extent extent) const {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent.offset, extent.size);
}

}  // namespace tarn
