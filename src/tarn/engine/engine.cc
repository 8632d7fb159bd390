#include "tarn/engine/engine.h"

#include <filesystem>

#include <duckdb.hpp>

#include "tarn/base/ids.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/open_files.h"
#include "tarn/engine/table_scan.h"

namespace tarn {

Engine::Engine(Resources resources)
    : resources_(resources),
      open_files_(std::make_shared<OpenFiles>()),
      scans_(std::make_unique<ScanRegistry>()) {}

Engine::~Engine() = default;

int64_t Engine::bytes_scanned() const { return open_files_->bytes_read(); }

duckdb::DuckDB& Engine::database() {
  std::call_once(started_, [&] {
    FromDuck([&] {
      duckdb::DBConfig config;
      config.options.maximum_threads = resources_.threads;
      // The rest is for what DuckDB does not count: decoded pages, writers and metadata.
      config.options.maximum_memory = resources_.memory / 5 * 3;
      config.options.temporary_directory =
          std::filesystem::temp_directory_path() / ("tarn-spill-" + NewUuid());
      for (const char* setting : {"autoinstall_known_extensions", "autoload_known_extensions",
                                  "enable_external_file_cache"}) {
        config.SetOptionByName(setting, duckdb::Value::BOOLEAN(false));
      }
      database_ = std::make_unique<duckdb::DuckDB>(nullptr, &config);
      database_->GetFileSystem().RegisterSubSystem(MakeFileSystem(open_files_));
      RegisterTableScan(*database_->instance, *scans_);
      Checked(duckdb::Connection(*database_)
                  .Query("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"));
    });
  });
  return *database_;
}

}  // namespace tarn
