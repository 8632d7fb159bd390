// Bytes set aside in a temporary file that has no name, and so cannot be left behind. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

class SpillFile {
 public:
  struct Extent {
    int64_t offset = 0;
    int64_t size = 0;
  };

  SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  Extent Append(std::string_view bytes);
  void Read(Extent extent, void* out) const;
  std::string Read(Extent extent) const;
  // Gives the space back, where the file system can.
  void Release(Extent extent) const;

 private:
  int descriptor_ = -1;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace tarn
