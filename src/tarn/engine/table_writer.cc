#include "tarn/engine/table_writer.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/encoder.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

// The rows of further partitions are set aside, and written at the end, a bucket at a time. Only
// if a bucket has more partitions than this too do some get a new file at each flush.
constexpr size_t kMostOpenFiles = 64;
constexpr size_t kBuckets = 256;

}  // namespace

Batch TakeRows(const Batch& batch, const std::vector<int32_t>& rows) {
  if (rows.back() - rows.front() + 1 == std::ssize(rows) && std::ranges::is_sorted(rows))
    return batch->Slice(rows.front(), std::ssize(rows));
  const auto indices = std::make_shared<arrow::Int32Array>(rows.size(), arrow::Buffer::Wrap(rows));
  return Check(arrow::compute::Take(arrow::Datum(batch), arrow::Datum(indices))).record_batch();
}

int64_t WriteBudget(const Resources& resources) {
  return std::clamp(resources.memory / 16, 4 * kMiB, 256 * kMiB);
}

TableWriter::TableWriter(const Table& table, std::vector<Field> columns, ObjectStore& files,
                         const Resources& resources)
    : table_(table),
      files_(files),
      layout_(std::move(columns), table.properties()),
      threads_(resources.threads),
      budget_(WriteBudget(resources)) {
  table.RequireWritable();
}

void TableWriter::Append(Batch batch) {
  if (batch->num_rows() == 0) return;
  pending_rows_ += batch->num_rows();
  pending_bytes_ += CountBytes(batch);
  pending_.push_back(std::move(batch));
  if (pending_bytes_ >= budget_ ||
      (pending_rows_ >= kRowGroupRows && !table_.spec().is_partitioned()))
    Flush(false);
}

std::vector<PartitionRows> DivideRows(const Table& table, const Batch& batch) {
  const auto& fields = table.spec().fields;
  std::vector<std::shared_ptr<arrow::Array>> sources;
  for (const PartitionField& field : fields) {
    const auto ancestry = table.schema().Ancestry(field.source);
    sources.push_back(field.transform.kind == Transform::kVoid || ancestry.empty()
                          ? nullptr
                          : ScalarColumn(batch, ancestry));
  }
  std::vector<PartitionRows> partitions;
  std::unordered_map<std::string, size_t> numbers;
  Values values(fields.size());
  for (int32_t row = 0; row < batch->num_rows(); ++row) {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!sources[i]) continue;
      const Type& type = fields[i].source_type;
      auto value = fields[i].transform.Apply(type, ValueAt(*sources[i], type, row));
      if (!value) {
        throw Invalid("the value {} has no partition: {} of it does not fit the type of \"{}\"",
                      ToText(type, ValueAt(*sources[i], type, row)), fields[i].transform.Name(),
                      fields[i].name);
      }
      values[i] = *std::move(value);
    }
    const auto [number, is_new] = numbers.try_emplace(TupleKey(values), partitions.size());
    if (is_new) partitions.push_back({values});
    partitions[number->second].rows.push_back(row);
  }
  return partitions;
}

std::unique_ptr<RollingWriter> TableWriter::Open(const Values& partition) const {
  return std::make_unique<RollingWriter>(files_, layout_, [this, partition] {
    return DataFile{.content = content_,
                    .path = content_ == Content::kChanges
                                ? table_.NewChangesPath(partition)
                                : table_.NewDataPath(table_.spec(), partition),
                    .spec_id = table_.spec().id,
                    .partition = partition,
                    .sort_order_id = sort_order_id_};
  });
}

// Leaves the partitions that have an open file, or room for one.
void TableWriter::SetAside(const Batch& batch, std::vector<PartitionRows>& partitions) {
  size_t room = kMostOpenFiles - open_.size();
  std::map<size_t, std::vector<int32_t>> buckets;
  std::erase_if(partitions, [&](const PartitionRows& partition) {
    const std::string key = TupleKey(partition.values);
    if (open_.contains(key)) return false;
    if (room > 0) {
      --room;
      return false;
    }
    std::ranges::copy(partition.rows,
                      std::back_inserter(buckets[std::hash<std::string>()(key) % kBuckets]));
    return true;
  });
  if (!spill_ && !buckets.empty()) spill_ = std::make_unique<BatchSpill>();
  for (const auto& [bucket, rows] : buckets) spill_->Add(bucket, TakeRows(batch, rows));
}

void TableWriter::Flush(bool is_last) {
  std::vector<Batch> batches = std::exchange(pending_, {});
  pending_rows_ = pending_bytes_ = 0;
  if (batches.empty()) return;
  std::vector<PartitionRows> partitions = {{Values(table_.spec().fields.size())}};
  if (table_.spec().is_partitioned()) {
    if (batches.size() > 1) batches = {Check(arrow::ConcatenateRecordBatches(batches))};
    partitions = DivideRows(table_, batches[0]);
    if (may_spill_ && (spill_ || !is_last)) SetAside(batches[0], partitions);
  }
  std::mutex mutex;
  ParallelFor(partitions.size(), threads_, [&](size_t i) {
    const auto& [values, rows] = partitions[i];
    std::unique_lock lock(mutex);
    auto entry = open_.extract(TupleKey(values));
    lock.unlock();
    auto out = entry ? std::move(entry.mapped()) : Open(values);
    for (const RowGroup& group :
         EncodeRows(layout_, rows.empty() ? batches : std::vector{TakeRows(batches[0], rows)},
                    partitions.size() == 1 ? threads_ : 1)) {
      out->Append(group);
    }
    lock.lock();
    if (!is_last && open_.size() < kMostOpenFiles) {
      open_[TupleKey(values)] = std::move(out);
      return;
    }
    lock.unlock();
    const std::vector<FilePtr> files = out->Finish();
    lock.lock();
    finished_.insert(finished_.end(), files.begin(), files.end());
  });
}

void TableWriter::CloseAll() {
  Flush(true);
  for (const auto& [key, out] : std::exchange(open_, {}))
    std::ranges::move(out->Finish(), std::back_inserter(finished_));
}

std::vector<FilePtr> TableWriter::Finish() {
  CloseAll();
  may_spill_ = false;
  for (size_t bucket = 0; spill_ && bucket < kBuckets; ++bucket) {
    spill_->ForEach(bucket, [&](Batch batch) { Append(std::move(batch)); });
    CloseAll();
  }
  spill_.reset();
  may_spill_ = true;
  std::ranges::stable_sort(finished_, [](const FilePtr& a, const FilePtr& b) {
    return Compare(a->partition, b->partition) < 0;
  });
  return std::exchange(finished_, {});
}

}  // namespace tarn
