// Lets DuckDB read objects that Tarn has opened, and no others, under names like `tarn://3`.
// Thread-safe.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include <duckdb.hpp>

#include "tarn/storage/object_store.h"

namespace tarn {

class OpenFiles {
 public:
  // The name is good for as long as the caller holds `reader`.
  std::string Lend(const std::shared_ptr<ObjectReader>& reader);
  std::shared_ptr<ObjectReader> Find(const std::string& name);

  void NoteRead(int64_t bytes) { bytes_read_ += bytes; }
  int64_t bytes_read() const { return bytes_read_; }

 private:
  std::atomic<int64_t> bytes_read_ = 0;
  std::mutex mutex_;
  std::vector<std::weak_ptr<ObjectReader>> readers_;
};

duckdb::unique_ptr<duckdb::FileSystem> MakeFileSystem(std::shared_ptr<OpenFiles> files);

}  // namespace tarn
