// Writes rows as new data files of a table, in its current partitioning. Memory and open files are
// bounded however many partitions the rows fall into. Not thread-safe.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "tarn/base/resources.h"
#include "tarn/engine/batch_spill.h"
#include "tarn/parquet/file_writer.h"
#include "tarn/table/table.h"

namespace tarn {

struct PartitionRows {
  Values values;
  std::vector<int32_t> rows;
};

// The rows of a batch by their partition in the table's current spec.
std::vector<PartitionRows> DivideRows(const Table& table, const Batch& batch);

Batch TakeRows(const Batch& batch, const std::vector<int32_t>& rows);

class TableWriter {
 public:
  // Batches have `columns`. Keeps the references to `table` and `files`.
  TableWriter(const Table& table, std::vector<Field> columns, ObjectStore& files,
              const Resources& resources);

  // Declares that the rows arrive in the table's sort order.
  void MarkSorted() { sort_order_id_ = table_.sort_order().id; }
  // Makes it write files of changes, and no data files.
  void MarkChanges() { content_ = Content::kChanges; }

  void Append(Batch batch);

  std::vector<FilePtr> Finish();

 private:
  void Flush(bool is_last);
  void SetAside(const Batch& batch, std::vector<PartitionRows>& partitions);
  void CloseAll();
  std::unique_ptr<RollingWriter> Open(const Values& partition) const;

  const Table& table_;
  ObjectStore& files_;
  FileLayout layout_;
  int threads_;
  int64_t budget_;
  std::optional<int> sort_order_id_;
  Content content_ = Content::kData;
  std::vector<Batch> pending_;
  int64_t pending_rows_ = 0;
  int64_t pending_bytes_ = 0;
  std::map<std::string, std::unique_ptr<RollingWriter>> open_;
  std::vector<FilePtr> finished_;
  std::unique_ptr<BatchSpill> spill_;
  bool may_spill_ = true;
};

// How many bytes of decoded rows one writer may hold before it encodes them.
int64_t WriteBudget(const Resources& resources);

}  // namespace tarn
