#include "tarn/engine/change_recorder.h"

#include <array>
#include <utility>

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

std::vector<Field> ColumnsAnd(const Table& table, Field last) {
  std::vector<Field> columns = table.schema().fields;
  columns.push_back(std::move(last));
  return columns;
}

}  // namespace

ChangeRecorder::ChangeRecorder(Engine& engine, const Table& table, ObjectStore& files,
                               const Resources& resources)
    : reader_(engine, table, ColumnsAnd(table, {hidden::kPosition, "_pos", {TypeId::kLong}})),
      writer_(table, ColumnsAnd(table, hidden::ChangeType()), files, resources) {
  writer_.MarkChanges();
}

void ChangeRecorder::Add(RowChange change, const Batch& rows) {
  constexpr std::array kNames = {"insert", "delete", "update_preimage", "update_postimage"};
  const auto names = Check(arrow::MakeArrayFromScalar(
      arrow::StringScalar(kNames[std::to_underlying(change)]), rows->num_rows()));
  writer_.Append(Check(rows->AddColumn(rows->num_columns(), hidden::ChangeType().name, names)));
}

void ChangeRecorder::AddStored(const FileTask& task,
                               const std::function<std::optional<RowChange>(int64_t)>& choose) {
  reader_.Read(task, [&](const Batch& batch) {
    const auto* positions = batch->column_data().back()->GetValues<int64_t>(1);
    std::map<RowChange, std::vector<int32_t>> chosen;
    for (int32_t row = 0; row < batch->num_rows(); ++row) {
      if (const auto change = choose(positions[row])) chosen[*change].push_back(row);
    }
    const Batch columns = Check(batch->RemoveColumn(batch->num_columns() - 1));
    for (const auto& [change, rows] : chosen) Add(change, TakeRows(columns, rows));
  });
}

void ChangeRecorder::Finish(Change& change) {
  std::ranges::move(writer_.Finish(), std::back_inserter(change.added));
}

}  // namespace tarn
