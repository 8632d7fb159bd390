// load, check, register and undrop.
#include <filesystem>
#include <iostream>

#include <fmt/format.h>
#include <indicators/progress_bar.hpp>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/cli/commands.h"
#include "tarn/cli/output.h"
#include "tarn/cli/remote_tables.h"
#include "tarn/cli/replies.h"

namespace tarn::cli {
namespace {

// Shows on a terminal only.
class LoadProgress {
 public:
  explicit LoadProgress(const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      std::error_code missing;
      const auto size = static_cast<int64_t>(std::filesystem::file_size(file, missing));
      if (!missing) total_ += 2 * size;
    }
  }
  ~LoadProgress() {
    if (shown_ >= 0) std::fputs("\r\033[K", stderr);
  }

  void Add(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    done_ += bytes;
    const int64_t percent = std::min<int64_t>(99, done_ * 100 / total_);
    if (is_terminal_ && percent != shown_) bar_.set_progress(shown_ = percent);
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::mutex mutex_;
  int64_t total_ = 1;
  int64_t done_ = 0;
  int64_t shown_ = -1;
  indicators::ProgressBar bar_{
      indicators::option::BarWidth{40}, indicators::option::PrefixText{"Loading "},
      indicators::option::ShowPercentage{true}, indicators::option::Stream{std::cerr}};
};

}  // namespace

int RunLoad(const Environment& env, const LoadRequest& request) {
  const LoadReport report = [&] {
    LoadProgress progress(request.files);
    return Load(
        env.warehouse, request, [&](int64_t bytes) { progress.Add(bytes); },
        env.interrupts.Renew());
  }();
  if (env.json) {
    Print({{"table", report.table.ToString()},
           {"created", report.created},
           {"files", request.files.size()},
           {"rows", report.rows},
           {"commits", report.commits}});
  } else {
    fmt::println("Loaded {} from {} into {}{}, in {}", Counted(report.rows, "row"),
                 Counted(std::ssize(request.files), "file"), report.created ? "the new table " : "",
                 report.table.ToString(), Counted(report.commits, "commit"));
  }
  return kDone;
}

int RunCheck(const Environment& env, const TableName& table, bool deep) {
  const std::stop_token stop = env.interrupts.Renew();
  const CheckReport report =
      env.server != nullptr
          ? Check(*env.server, table, deep, stop)
          : Check(env.warehouse.engine(), env.warehouse.catalog(), table, deep, stop);
  if (env.json) {
    Print({{"table", table.ToString()},
           {"snapshots", report.snapshots},
           {"files", report.files},
           {"faults", report.faults}});
  } else {
    for (const std::string& fault : report.faults) fmt::println("fault: {}", fault);
    fmt::println(
        "{} {}: {}, {}", table.ToString(),
        report.faults.empty() ? "is whole" : "has " + Counted(std::ssize(report.faults), "fault"),
        Counted(report.snapshots, "snapshot"), Counted(report.files, "file"));
  }
  return report.faults.empty() ? kDone : kFoundFault;
}

int RunRegister(const Environment& env, const TableName& table, const std::string& location,
                RegisterOptions options) {
  const Pointer pointer = env.server != nullptr ? Register(*env.server, table, location, options)
                                                : env.warehouse.Register(table, location, options);
  const bool read_only = pointer.registration.read_only;
  if (env.json) {
    Print({{"table", pointer.name.ToString()},
           {"metadata_location", pointer.metadata_file},
           {"read_only", read_only}});
  } else {
    fmt::println("Registered {} from {}{}", pointer.name.ToString(), pointer.metadata_file,
                 read_only ? "\nIt is read-only until you register it with --take-over" : "");
  }
  return kDone;
}

int RunUndrop(const Environment& env, const TableName& table) {
  env.server != nullptr ? Undrop(*env.server, table)
                        : env.warehouse.catalog().names().Undrop(table);
  if (env.json) {
    Print({{"table", table.ToString()}});
  } else {
    fmt::println("Brought back {}", table.ToString());
  }
  return kDone;
}

}  // namespace tarn::cli
