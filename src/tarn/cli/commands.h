// What each command does once its arguments are parsed. Each returns the exit status.
#pragma once

#include <optional>

#include "tarn/cli/interrupts.h"
#include "tarn/service/load.h"

namespace tarn::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kFoundFault = 3, kInterrupted = 130 };

struct Environment {
  Warehouse& warehouse;
  Interrupts& interrupts;
  bool json = false;
};

struct SqlArguments {
  std::optional<std::string> statements;
  std::string file;
  bool csv = false;
};

int RunSql(const Environment& env, const SqlArguments& arguments);
int RunLoad(const Environment& env, const LoadRequest& request);
int RunOptimize(const Environment& env, const TableName& table, const OptimizeRequest& request);
int RunCheck(const Environment& env, const TableName& table, bool deep);
int RunRegister(const Environment& env, const TableName& table, const std::string& location,
                RegisterOptions options);
int RunUndrop(const Environment& env, const TableName& table);
int RunDemo(const Environment& env, int commits);

// Parses the command line and runs the command.
int Main(int argc, char** argv);

}  // namespace tarn::cli
