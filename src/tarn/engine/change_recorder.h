// Writes the files of changes, for a table whose rules ask for them. Not thread-safe.
#pragma once

#include "tarn/engine/row_reader.h"
#include "tarn/engine/table_writer.h"

namespace tarn {

enum class RowChange { kInsert, kDelete, kUpdatePreimage, kUpdatePostimage };

class ChangeRecorder {
 public:
  // Keeps the references.
  ChangeRecorder(Engine& engine, const Table& table, ObjectStore& files,
                 const Resources& resources);

  // `rows` have the table's columns.
  void Add(RowChange change, const Batch& rows);
  // The live rows of a stored file. `choose` gets each one's position, and may leave it out.
  void AddStored(const FileTask& task,
                 const std::function<std::optional<RowChange>(int64_t)>& choose);
  void AddStored(const FileTask& task, RowChange change) {
    AddStored(task, [=](int64_t) { return change; });
  }

  void Finish(Change& change);

 private:
  RowReader reader_;
  TableWriter writer_;
};

}  // namespace tarn
