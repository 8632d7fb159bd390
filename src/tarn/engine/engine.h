// The DuckDB instance that rows pass through. It starts on first use, since a compaction that only
// splices never needs it. Thread-safe.
#pragma once

#include <memory>
#include <mutex>

#include "tarn/base/resources.h"

namespace duckdb {
class DuckDB;
}

namespace tarn {

class OpenFiles;
class ScanRegistry;

class Engine {
 public:
  explicit Engine(Resources resources);
  ~Engine();

  const Resources& resources() const { return resources_; }
  duckdb::DuckDB& database();
  OpenFiles& open_files() { return *open_files_; }
  // From the files of tables, by all scans so far.
  int64_t bytes_scanned() const;
  ScanRegistry& scans() { return *scans_; }

 private:
  Resources resources_;
  std::shared_ptr<OpenFiles> open_files_;
  std::unique_ptr<ScanRegistry> scans_;
  std::once_flag started_;
  std::unique_ptr<duckdb::DuckDB> database_;
};

}  // namespace tarn
