// The options for work that spans machines, and the worker that Spark runs.
#include <csignal>
#include <iostream>

#include <sys/prctl.h>

#include "tarn/cli/options.h"
#include "tarn/maintenance/cluster_rewrite.h"

namespace tarn::cli {
namespace {

int RunWorker(const Environment& env) {
  // Nobody would take the result once its executor has gone.
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::string shared;
  std::string task;
  if (!std::getline(std::cin, shared) || !std::getline(std::cin, task))
    throw Invalid("there is no task on standard input")
        .Hint("this command is for Spark to run; see `tarn optimize --executor spark`");
  fmt::println("{}", RunRewriteTask(env.warehouse.engine(), env.warehouse.store(), shared, task,
                                    env.interrupts.Renew(/*on_terminate=*/true)));
  return kDone;
}

void AddSparkOptions(CLI::App& app, SparkSettings& spark) {
  CLI::Option* package = app.add_option("--spark-package", spark.package,
                                        "The archive of this Tarn, which Spark's executors run")
                             ->envname("TARN_SPARK_PACKAGE")
                             ->group("Spark");
  for (CLI::Option* option :
       {app.add_option("--spark-master", spark.master, "Such as spark://HOST:7077 or yarn")
            ->envname("TARN_SPARK_MASTER"),
        app.add_option("--spark-submit", spark.submit,
                       "The program [in SPARK_HOME, or on the PATH]")
            ->envname("TARN_SPARK_SUBMIT"),
        Repeatable(AddParsed(app, "--spark-conf", "KEY=VALUE, for spark-submit",
                             [&spark](const std::string& text) {
                               KeyAndValue(text);
                               spark.configuration.push_back(text);
                             }))
            ->envname("TARN_SPARK_CONF"),
        AddParsed(app, "--spark-above", "Send compactions of more than this to Spark [never]",
                  [&spark](const std::string& text) { spark.threshold = ParseSize(text); })
            ->envname("TARN_SPARK_ABOVE")
            ->type_name("SIZE"),
        AddParsed(app, "--spark-task-memory", "For each task, outside the JVM [1GiB]",
                  [&spark](const std::string& text) { spark.task_memory = ParseMemory(text); })
            ->envname("TARN_SPARK_TASK_MEMORY")
            ->type_name("SIZE")})
    option->needs(package)->group("Spark");
}

}  // namespace

void AddClusterCommands(CLI::App& app, Settings& settings, Action& chosen) {
  AddParsed(app, "--lease-time", "On PostgreSQL, how long a silent process keeps its job [30s]",
            [&settings](const std::string& text) {
              settings.lease_ms = ParseDuration(text).value_or(0);
              if (settings.lease_ms < 1000)
                throw Invalid("{} is not a duration of at least 1s", text);
            })
      ->envname("TARN_LEASE_TIME")
      ->type_name("DURATION");
  AddSparkOptions(app, settings.spark);
  app.add_subcommand("worker")->group("")->callback([&chosen] { chosen = RunWorker; });
}

}  // namespace tarn::cli
