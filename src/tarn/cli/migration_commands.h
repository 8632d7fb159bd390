// `tarn migrate` and `tarn replicate`.
#pragma once

#include "tarn/cli/commands.h"

namespace tarn::cli {

struct MigrationArguments {
  TableName table;             // Or a view.
  Json body = Json::object();  // As the API takes it.
};

int RunAdopt(const Environment& env, const MigrationArguments& arguments);
int RunRewrite(const Environment& env, const MigrationArguments& arguments);
int RunBackfill(const Environment& env, const MigrationArguments& arguments);
int RunCompare(const Environment& env, const MigrationArguments& arguments);
int RunCutover(const Environment& env, const MigrationArguments& arguments);
int RunReplicate(const Environment& env, const MigrationArguments& arguments);

}  // namespace tarn::cli
