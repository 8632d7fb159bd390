#include "tarn/engine/row_search.h"

#include <duckdb.hpp>
#include <duckdb/parser/parser.hpp>

#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/engine/filter_binding.h"
#include "tarn/engine/scan_source.h"

namespace tarn {

RowSearch::RowSearch(Engine& engine, TablePtr table, std::shared_ptr<const Schema> schema,
                     std::string condition)
    : engine_(engine),
      table_(std::move(table)),
      schema_(std::move(schema)),
      condition_(std::move(condition)) {
  // By itself, so that it cannot close the bracket that it will stand in.
  if (FromDuck([&] { return duckdb::Parser::ParseExpressionList(condition_); }).size() != 1)
    throw Invalid("the condition must be one expression");
  Find({}, {});
  filter_ = BindImpliedFilter(*duckdb::Connection(engine.database()).context, *schema_,
                              table_->name().name, condition_);
}

std::vector<RowSet> RowSearch::Find(std::vector<FileTask> tasks,
                                    const std::stop_token& stop) const {
  std::vector<RowSet> found(tasks.size());
  const auto scan = std::make_shared<ScanSource>(engine_, table_, ReadPoint{{}, schema_},
                                                 ScanPlan{std::move(tasks)})
                        ->ScanWith({});
  duckdb::Connection connection(engine_.database());
  Checked(connection.Query("SET tarn_pruning = false"));
  const auto query = Checked(
      connection.Prepare(fmt::format("SELECT _tarn_task, _pos FROM {} AS {} WHERE ({}\n)",
                                     ScanCall(scan), Quote(table_->name().name, '"'), condition_)));
  const std::stop_callback interrupt(stop, [&] { connection.Interrupt(); });
  ThrowIfStopped(stop);
  const auto result = Checked(query->Execute());
  while (const auto rows = FromDuck([&] { return result->Fetch(); })) {
    rows->Flatten();
    const int64_t* numbers = duckdb::FlatVector::GetData<int64_t>(rows->data[0]);
    const int64_t* positions = duckdb::FlatVector::GetData<int64_t>(rows->data[1]);
    for (size_t i = 0; i < rows->size(); ++i) found.at(numbers[i]).Add(positions[i]);
  }
  Checked(result.get());
  return found;
}

}  // namespace tarn
