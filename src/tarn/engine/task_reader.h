// The live rows of one data file, read by DuckDB's Parquet reader, with deletes applied and columns
// found by id. A reader is thread-safe; each thread reads row groups through its own cursor.
#pragma once

#include <functional>
#include <memory>

#include <duckdb.hpp>

#include "tarn/engine/engine.h"
#include "tarn/engine/equality_keys.h"
#include "tarn/table/table.h"

namespace tarn {

// Not in any file: a number that tells the caller which task a row came from.
inline constexpr FieldId kTaskNumber = -1;
// A boolean for a query that only counts rows.
inline constexpr FieldId kNoColumn = -2;

// What the tasks of one scan share.
struct ReadRequest {
  Engine& engine;
  duckdb::ClientContext& context;
  const Table& table;
  std::vector<Field> columns;                       // Of the table, hidden ones, or kTaskNumber.
  const duckdb::TableFilterSet* filters = nullptr;  // By position in `columns`.
  std::shared_ptr<EqualityKeys> equality_keys = std::make_shared<EqualityKeys>();

  duckdb::vector<duckdb::LogicalType> types() const;
};

class TaskReader {
 public:
  // Keeps the reference to `request`. `also_deleted` rows are left out too.
  TaskReader(const ReadRequest& request, const FileTask& task, int64_t number = 0,
             const RowSet* also_deleted = nullptr);
  ~TaskReader();

  size_t row_groups() const;

  class Cursor {
   public:
    Cursor(const TaskReader& reader, size_t row_group);
    ~Cursor();

    // Resets `rows`, which has the request's types, and fills it. False at the end.
    bool Next(duckdb::DataChunk& rows);

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

  // Every chunk of the given row group, or of all of them.
  void ForEachChunk(const std::function<void(duckdb::DataChunk&)>& consume,
                    std::optional<size_t> row_group = {}) const;

 private:
  struct File;
  std::unique_ptr<File> file_;
};

}  // namespace tarn
