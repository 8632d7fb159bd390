#include "tarn/engine/sorter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/api.h>
#include <arrow/compute/api.h>

#include "tarn/base/bytes.h"
#include "tarn/base/units.h"
#include "tarn/engine/batch_spill.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

const arrow::BinaryArray& KeysOf(const Batch& batch) {
  return static_cast<const arrow::BinaryArray&>(*batch->columns().back());
}

// The positions of the rows in the order of their keys. Each batch may be in order already.
std::vector<int32_t> OrderOf(const std::vector<Batch>& batches, bool are_sorted) {
  std::vector<std::string_view> keys;
  std::vector<size_t> ends;
  for (const Batch& batch : batches) {
    const arrow::BinaryArray& column = KeysOf(batch);
    for (int64_t row = 0; row < column.length(); ++row) keys.push_back(column.GetView(row));
    ends.push_back(keys.size());
  }
  size_t shared = keys[0].size();
  for (size_t i = 1; i < keys.size() && shared > 0; ++i)
    shared = std::ranges::mismatch(keys[0].substr(0, shared), keys[i]).in1 - keys[0].begin();

  // Twelve bytes of the key, after those that all share, decide nearly every comparison.
  struct Entry {
    uint64_t high;
    uint32_t low;
    int32_t row;
  };
  std::vector<Entry> entries(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    std::array<char, 12> head{};
    keys[i].substr(shared).copy(head.data(), head.size());
    entries[i] = {LoadBig<uint64_t>(head.data()), LoadBig<uint32_t>(&head[8]),
                  static_cast<int32_t>(i)};
  }
  const auto is_before = [&](const Entry& a, const Entry& b) {
    if (a.high != b.high) return a.high < b.high;
    return a.low != b.low ? a.low < b.low : keys[a.row] < keys[b.row];
  };
  if (!are_sorted) std::ranges::sort(entries, is_before);
  std::vector<Entry> merged(are_sorted ? entries.size() : 0);
  for (size_t width = 1; are_sorted && width < ends.size(); width *= 2) {
    const auto start = [&](size_t batch) {
      return batch == 0 ? 0 : ends[std::min(batch, ends.size()) - 1];
    };
    for (size_t first = 0; first < ends.size(); first += 2 * width) {
      const Entry* middle = entries.data() + start(first + width);
      std::merge(std::as_const(entries).data() + start(first), middle, middle,
                 std::as_const(entries).data() + start(first + 2 * width),
                 merged.data() + start(first), is_before);
    }
    entries.swap(merged);
  }
  return entries | std::views::transform(&Entry::row) | std::ranges::to<std::vector>();
}

// Lets go of each column of the batches once it has been copied.
Batch InKeyOrder(std::vector<Batch> batches, bool are_sorted) {
  const std::vector<int32_t> order = OrderOf(batches, are_sorted);
  const arrow::Int32Array indices(std::ssize(order), arrow::Buffer::Wrap(order));
  const auto schema = batches[0]->schema();
  std::vector<arrow::ArrayVector> parts(schema->num_fields());
  for (const Batch& batch : std::exchange(batches, {})) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(batch->columns()[i]);
  }
  arrow::ArrayVector columns;
  for (arrow::ArrayVector& column : parts) {
    const auto whole = Check(arrow::Concatenate(std::exchange(column, {})));
    columns.push_back(
        Check(arrow::compute::Take(*whole, indices, arrow::compute::TakeOptions::NoBoundsCheck())));
  }
  return arrow::RecordBatch::Make(schema, indices.length(), std::move(columns));
}

int64_t CountUpTo(const Batch& batch, std::string_view key) {
  const auto rows = std::views::iota(int64_t{0}, batch->num_rows());
  const arrow::BinaryArray& keys = KeysOf(batch);
  return std::ranges::partition_point(rows, [&](int64_t row) { return keys.GetView(row) <= key; }) -
         rows.begin();
}

}  // namespace

Sorter::Sorter(const Resources& resources, int64_t expected_bytes)
    : threads_(resources.threads),
      thread_bytes_(std::clamp(resources.memory / 12 / threads_, kMiB, 256 * kMiB)),
      // Small runs are sorted within the processor's caches.
      run_bytes_(std::min(std::max(expected_bytes / 64, 16 * kMiB), thread_bytes_)),
      // A slice reads up to two blocks of each run that it needs only a part of.
      block_bytes_(std::clamp(thread_bytes_ / (4 * (1 + expected_bytes / run_bytes_)), 16 * kKiB,
                              128 * kKiB)),
      room_(resources.memory / 3 - 64 * kMiB) {}

void Sorter::Add(Batch batch) {
  if (batch->num_rows() == 0) return;
  const int64_t bytes = CountBytes(batch);
  std::unique_lock lock(mutex_);
  pending_.push_back(std::move(batch));
  if ((pending_bytes_ += bytes) < run_bytes_) return;
  std::vector<Batch> full = std::exchange(pending_, {});
  pending_bytes_ = 0;
  lock.unlock();
  AddRun(std::move(full));
}

void Sorter::AddRun(std::vector<Batch> batches) {
  const Batch sorted = InKeyOrder(std::move(batches), /*are_sorted=*/false);
  const int64_t bytes = CountBytes(sorted);
  const int64_t rows = sorted->num_rows();
  std::unique_lock lock(mutex_);
  schema_ = sorted->schema();
  // Less than one run is not worth a file.
  const bool is_kept = (room_ -= bytes) >= 0 || (runs_.empty() && bytes < run_bytes_);
  if (!is_kept && !spill_) spill_.emplace();
  lock.unlock();

  Run run;
  const int64_t step = std::max<int64_t>(1, rows * block_bytes_ / bytes);
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t count = std::min(step, rows - first);
    Block& block =
        run.emplace_back(KeysOf(sorted).GetString(first + count - 1), count, bytes * count / rows);
    if (is_kept) {
      block.kept = sorted;
    } else {
      block.extent = SpillBatch(*spill_, sorted->Slice(first, count));
      block.bytes = block.extent.size;
    }
  }
  lock.lock();
  runs_.push_back(std::move(run));
}

std::vector<std::string> Sorter::SliceEnds(int64_t slice_rows) const {
  std::vector<const Block*> blocks;
  int64_t rows_left = 0;
  for (const Block& block : runs_ | std::views::join) {
    blocks.push_back(&block);
    rows_left += block.rows;
  }
  std::ranges::sort(blocks, {}, &Block::last_key);
  std::vector<std::string> ends;
  int64_t rows = 0;
  int64_t bytes = 0;
  for (size_t count = 1; const Block* block : blocks) {
    rows += block->rows;
    bytes += block->bytes;
    rows_left -= block->rows;
    // With fewer blocks than runs, most of the work would go to their edges.
    const bool has_enough =
        rows >= slice_rows && rows_left >= slice_rows / 2 && count >= runs_.size() / 2;
    if (++count; !has_enough && bytes < thread_bytes_ && rows_left > 0) continue;
    ends.push_back(block->last_key);
    rows = bytes = 0;
    count = 1;
  }
  return ends;
}

Batch Sorter::Merge(const std::string& after, const std::string& last) const {
  std::vector<Batch> parts;
  const auto take = [&](const Batch& batch) {
    const int64_t first = CountUpTo(batch, after);
    if (const int64_t end = CountUpTo(batch, last); end > first)
      parts.push_back(batch->Slice(first, end - first));
  };
  for (const Run& run : runs_) {
    if (run[0].kept) {
      take(run[0].kept);
      continue;
    }
    for (auto block = std::ranges::upper_bound(run, after, {}, &Block::last_key);
         block != run.end(); ++block) {
      take(ReadSpilled(*spill_, block->extent, schema_));
      if (block->last_key >= last) break;
    }
  }
  return parts.size() == 1 ? parts[0] : InKeyOrder(std::move(parts), /*are_sorted=*/true);
}

void Sorter::Drain(int64_t slice_rows,
                   const std::function<std::function<void()>(const Batch&)>& work,
                   const std::stop_token& stop) {
  if (!pending_.empty()) AddRun(std::exchange(pending_, {}));
  const std::vector<std::string> ends = SliceEnds(slice_rows);
  ParallelInOrder(ends.size(), threads_, [&](size_t i) {
    ThrowIfStopped(stop);
    return work(Merge(i == 0 ? "" : ends[i - 1], ends[i]));
  });
}

}  // namespace tarn
