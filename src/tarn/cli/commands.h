// What each command does once its arguments are parsed. Each returns the exit status.
#pragma once

#include <optional>

#include "tarn/cli/api_client.h"
#include "tarn/cli/interrupts.h"
#include "tarn/maintenance/optimize.h"
#include "tarn/server/serve.h"
#include "tarn/service/load.h"
#include "tarn/service/table_jobs.h"

namespace tarn::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kFoundFault = 3, kInterrupted = 130 };

struct Environment {
  Warehouse& warehouse;
  Interrupts& interrupts;
  bool json = false;
  RemoteApi* server = nullptr;  // If set, commands act through it, and leave `warehouse` alone.
};

struct SqlArguments {
  std::optional<std::string> statements;
  std::string file;
  bool csv = false;
};

struct AccessArguments {
  std::string verb;
  std::string name;
  std::vector<std::string> others;  // A new principal's roles, or the principal that a role is for.
};

struct AuditArguments {
  std::string table;
  RecordPage page;
};

int RunSql(const Environment& env, const SqlArguments& arguments);
int RunLoad(const Environment& env, const LoadRequest& request);
int RunOptimize(const Environment& env, const TableName& table, const OptimizeRequest& request);
int RunCheck(const Environment& env, const TableName& table, bool deep);
int RunRegister(const Environment& env, const TableName& table, const std::string& location,
                RegisterOptions options);
int RunUndrop(const Environment& env, const TableName& table);
struct DemoArguments {
  int commits = 300;
  std::optional<bool> shows_console;  // If not given, a terminal's user is asked.
  bool is_scratch = false;            // Whether the warehouse ends with the demo.
};
int RunDemo(const Environment& env, const DemoArguments& arguments);
int RunServe(const Environment& env, const server::ServeSettings& settings);
int RunPrincipal(const Environment& env, const AccessArguments& arguments);
int RunRole(const Environment& env, const AccessArguments& arguments);
int RunAudit(const Environment& env, const AuditArguments& arguments);

// Parses the command line and runs the command.
int Main(int argc, char** argv);

}  // namespace tarn::cli
