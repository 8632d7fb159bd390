#include "tarn/engine/constraints.h"

#include <duckdb/parser/parser.hpp>

#include "tarn/base/error.h"
#include "tarn/base/units.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/row_search.h"

namespace tarn {
namespace {

void CheckConstraint(Engine& engine, const TablePtr& table, const std::string& name,
                     const std::string& condition, const std::vector<FileTask>& tasks,
                     const std::stop_token& stop) {
  int64_t rows = 0;
  try {
    // It is evaluated for every writer, whatever they and its author may read.
    for (const auto& parsed :
         FromDuck([&] { return duckdb::Parser::ParseExpressionList(condition); })) {
      if (parsed->HasSubquery()) throw Invalid("a constraint cannot have a subquery");
    }
    const RowSearch search(engine, table, table->Head().schema,
                           fmt::format("({}\n) IS NOT TRUE", condition));
    for (const RowSet& found : search.Find(tasks, stop)) rows += found.size();
  } catch (const Error& error) {
    throw error.In(fmt::format("cannot check the constraint {} ({})", name, condition));
  }
  if (rows == 0) return;
  throw Invalid("{} would break the constraint {} of {}: {}", Counted(rows, "row"), name,
                table->name().ToString(), condition)
      .Hint("nothing was changed; a null breaks it too");
}

}  // namespace

void CheckNewRows(Engine& engine, const TablePtr& table, std::span<const FilePtr> added,
                  PendingFiles& files, const std::stop_token& stop) {
  const auto constraints = table->rules().constraints;
  if (constraints.empty()) return;
  files.Settle();
  std::vector<FileTask> tasks;
  for (const FilePtr& file : added) {
    if (file->content == Content::kData) tasks.push_back({file});
  }
  if (tasks.empty()) return;
  for (const auto& [name, condition] : constraints)
    CheckConstraint(engine, table, name, condition, tasks, stop);
}

void CheckNewConstraints(Engine& engine, const TablePtr& table, const Table* before,
                         const std::stop_token& stop) {
  auto known =
      before != nullptr ? before->rules().constraints : std::map<std::string, std::string>();
  for (const WriteRules rules = table->rules(); const auto& [name, condition] : rules.constraints) {
    if (known[name] != condition)
      CheckConstraint(engine, table, name, condition, table->Plan(table->Head(), {}).tasks, stop);
  }
}

}  // namespace tarn
