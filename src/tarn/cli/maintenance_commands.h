// The commands that look after tables. Each goes through the API, on a server or in this process.
#pragma once

#include "tarn/cli/commands.h"

namespace tarn::cli {

struct VacuumArguments {
  std::optional<int64_t> retain_ms;
  bool dry_run = false;
  bool force = false;
};

struct EraseArguments {
  std::string where;
  bool dry_run = false;
  bool drop_refs = false;
};

struct OptimizerArguments {
  std::string verb;
  // One of these three says whose optimizer it is.
  std::optional<TableName> table;
  std::string space;
  bool is_for_all = false;
  std::string type;
  std::vector<std::string> fields;  // FIELD=VALUE
  std::optional<bool> enabled;
  bool inherits = false;
  std::string status;
  RecordPage page{.limit = 20};
};

int RunVacuum(const Environment& env, const TableName& table, const VacuumArguments& arguments);
int RunErase(const Environment& env, const TableName& table, const EraseArguments& arguments);
int RunOptimizer(const Environment& env, const OptimizerArguments& arguments);
int RunPause(const Environment& env, const std::optional<TableName>& table, bool pauses);
int RunHealth(const Environment& env, const std::optional<TableName>& table);
int RunTiersShow(const Environment& env, const TableName& table);
int RunTiersImport(const Environment& env, const std::string& report);

}  // namespace tarn::cli
