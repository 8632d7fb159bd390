#include "tarn/service/spark_cluster.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "tarn/base/error.h"
#include "tarn/base/process.h"
#include "tarn/base/scope_exit.h"
#include "tarn/base/text.h"
#include "tarn/storage/local_store.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

constexpr std::string_view kSparkDriver =
#include "spark_driver.inc"
    ;

// Spark ends with many lines about shutting down, and a stack trace.
std::string TellingLine(const std::string& log_file) {
  std::ifstream log(log_file);
  std::string last;
  for (std::string line; std::getline(log, line);) {
    if (line.contains(" ERROR ") || line.contains("Exception") || line.contains("Error:"))
      return line;
    if (!Trim(line).empty()) last = line;
  }
  return last;
}

bool MayBeSecret(const std::string& setting) {
  const std::string name = Lower(setting.substr(0, setting.find('=')));
  return std::ranges::any_of(std::array{"executorenv", "secret", "password", "token", "key"},
                             [&](const char* word) { return name.contains(word); });
}

class SparkCluster final : public Cluster {
 public:
  SparkCluster(SparkSettings settings, std::string s3_endpoint)
      : settings_(std::move(settings)), s3_endpoint_(std::move(s3_endpoint)) {}

  int64_t threshold() const override { return settings_.threshold; }

  std::vector<std::string> Run(const std::string& title, const std::string& shared,
                               std::span<const std::string> tasks,
                               const std::stop_token& stop) const override {
    const StorePtr files = MakeLocalStore();
    if (!IsRemote(settings_.package) && !files->Stat(Absolute(settings_.package)))
      throw NotFound("there is no package {}", settings_.package)
          .Hint("give --spark-package the archive of this Tarn");
    // Tasks quote the bounds of columns, so the folder is private.
    std::string folder = std::filesystem::temp_directory_path() / "tarn-spark-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
      throw Error(ErrorKind::kUnavailable, "cannot create {}", folder);
    const ScopeExit remove([&] {
      std::error_code ignored;
      std::filesystem::remove_all(folder, ignored);
    });
    std::vector<std::string> arguments = {"--memory", std::to_string(settings_.task_memory)};
    if (!s3_endpoint_.empty()) arguments.insert(arguments.end(), {"--s3-endpoint", s3_endpoint_});
    files->Put(folder + "/tarn_driver.py", kSparkDriver);
    files->Put(folder + "/job.json", nlohmann::json{{"arguments", arguments},
                                                    {"shared", shared},
                                                    {"tasks", tasks},
                                                    {"tarn", getpid()},
                                                    {"settings", settings_.configuration}}
                                         .dump());

    const int status = RunProcess(Command(title, folder), folder + "/log", stop);
    const auto failure = [](const std::string& cause) {
      return Error(ErrorKind::kUnavailable, "the Spark job failed: {}", cause)
          .Hint(
              "nothing of it was committed; Spark's own logs say more, and --executor local works "
              "without it");
    };
    if (status != 0 || !files->Stat(folder + "/outcome.json"))
      throw failure(TellingLine(folder + "/log"));
    const auto outcome = Reading("Spark's outcome", [&] {
      return nlohmann::json::parse(files->Get(folder + "/outcome.json"));
    });
    if (outcome.contains("error")) throw failure(outcome["error"]);
    return outcome.at("results");
  }

 private:
  std::vector<std::string> Command(const std::string& title, const std::string& folder) const {
    const char* home = std::getenv("SPARK_HOME");
    std::vector<std::string> command = {
        !settings_.submit.empty() ? settings_.submit
        : home != nullptr         ? std::string(home) + "/bin/spark-submit"
                                  : "spark-submit",
        "--name", title,
        // The driver runs here, where it can hand over the results.
        "--deploy-mode", "client", "--archives",
        (IsRemote(settings_.package)
             ? settings_.package
             : "file://" + PercentEncode(Absolute(settings_.package), "/")) +
            "#tarn"};
    if (!settings_.master.empty()) command.insert(command.end(), {"--master", settings_.master});
    // The driver applies them all. Other users can read arguments, so those hold no secret.
    for (const std::string& setting : settings_.configuration) {
      if (!MayBeSecret(setting)) command.insert(command.end(), {"--conf", setting});
    }
    for (const char* file : {"/tarn_driver.py", "/job.json", "/outcome.json"})
      command.push_back(folder + file);
    return command;
  }

  const SparkSettings settings_;
  const std::string s3_endpoint_;
};

}  // namespace

std::shared_ptr<const Cluster> MakeSparkCluster(const SparkSettings& settings,
                                                const std::string& s3_endpoint) {
  if (settings.package.empty()) return nullptr;
  return std::make_shared<SparkCluster>(settings, s3_endpoint);
}

}  // namespace tarn
