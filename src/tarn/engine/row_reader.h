// Rows as batches, for the layers that know nothing of DuckDB.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "tarn/engine/engine.h"
#include "tarn/parquet/batch.h"
#include "tarn/table/table.h"

namespace tarn {

using BatchSink = std::function<void(Batch)>;

// The columns that a rewrite must carry over: the schema's, and row lineage if the table has it.
std::vector<Field> CarriedColumns(const Table& table);

// Reads live rows of a table's files. Thread-safe.
class RowReader {
 public:
  RowReader(Engine& engine, const Table& table, std::vector<Field> columns);
  ~RowReader();

  // Call it first, to keep within memory however large the equality deletes of these tasks are.
  void Prepare(std::span<const FileTask> tasks, const std::stop_token& stop);

  // The whole file, or one row group of it. `also_deleted` rows are left out too.
  void Read(const FileTask& task, const BatchSink& sink, std::optional<size_t> row_group = {},
            const RowSet* also_deleted = nullptr) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The columns of a Parquet file that belongs to no table.
std::vector<Field> DescribeParquet(Engine& engine, const std::string& path);

// Reads such a file as `columns`, matched by name. Those that it lacks take their defaults. Throws,
// naming the row, on a value that would not survive the change of type.
void ReadParquet(Engine& engine, const std::string& path, const std::vector<Field>& columns,
                 const BatchSink& sink);

}  // namespace tarn
