// Gathers what one statement does to the rows of a table, and stages it as one change.
#pragma once

#include <map>

#include "tarn/engine/change_recorder.h"
#include "tarn/engine/table_writer.h"
#include "tarn/engine/to_batch.h"
#include "tarn/sql/context.h"
#include "tarn/storage/pending_files.h"

namespace tarn::sql {

class RowEditor {
 public:
  // What an edit query says to do with a row.
  enum Action { kKeep, kDelete, kUpdate, kInsert };

  // `verb` picks the table properties that apply: delete, update or merge.
  RowEditor(Context& context, TablePtr table, std::string branch, std::string verb);

  const Table& table() const { return *table_; }

  // Plans the files that might hold rows for which `condition` holds, and returns the SQL that
  // scans them. An empty condition stands for all rows. With `delete_whole_files`, files in which
  // every row matches are deleted now, unread, and left out.
  std::string Target(const std::string& alias, const SqlText& condition,
                     bool delete_whole_files = false);

  // Runs a query whose last columns are the action, `_tarn_task` and `_pos`. If it updates or
  // inserts, the carried columns come before them. With `once`, no row may come up twice.
  void Apply(const SqlText& query, bool once);

  // Takes new rows, of the table's columns alone.
  void Insert(duckdb::DataChunk& rows);
  void MarkSorted() { is_sorted_ = true; }

  void DeleteAll();
  // Deletes the old rows of every partition that has new ones.
  void ReplacePartitions();

  // Stages the change, and returns how many rows it inserted, updated or deleted.
  int64_t Finish();
  int64_t inserted() const { return inserted_; }

 private:
  Batch Write(duckdb::DataChunk& rows, std::vector<Field> (*columns)(const Table&));
  TableWriter& Writer(std::vector<Field> columns);
  void CloseWriter();
  void SettleDeletes();
  ChangeRecorder& Recorder();
  void RecordChanges();

  Context& context_;
  TablePtr table_;
  std::string verb_;
  ReadPoint point_;
  std::shared_ptr<PendingFiles> files_;
  Change change_;
  std::vector<FileTask> tasks_;
  std::map<size_t, RowSet> deleted_;  // By position in `tasks_`.
  std::map<size_t, RowSet> updated_;  // Those among them that come back changed.
  bool records_changes_;
  std::optional<ChangeRecorder> recorder_;
  std::optional<TableWriter> writer_;
  std::optional<BatchConverter> converter_;
  bool is_sorted_ = false;
  int64_t inserted_ = 0;
  int64_t changed_ = 0;
};

}  // namespace tarn::sql
