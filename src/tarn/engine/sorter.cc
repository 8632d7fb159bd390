#include "tarn/engine/sorter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/api.h>

#include "tarn/base/bytes.h"
#include "tarn/base/units.h"
#include "tarn/engine/batch_spill.h"
#include "tarn/engine/gather.h"

namespace tarn {
namespace {

constexpr int64_t kBlockBytes = 64 * kKiB;

// The last column of a batch, for as long as that lives.
class KeyColumn {
 public:
  explicit KeyColumn(const Batch& batch)
      : offsets_(batch->column_data().back()->GetValues<int32_t>(1)),
        bytes_(batch->column_data().back()->GetValues<char>(2, 0)),
        size_(batch->num_rows()) {}

  uint32_t size() const { return size_; }
  std::string_view operator[](int64_t row) const {
    return {bytes_ + offsets_[row], bytes_ + offsets_[row + 1]};
  }

  int64_t CountUpTo(std::string_view key) const {
    const auto rows = std::views::iota(uint32_t{0}, size_);
    return std::ranges::partition_point(rows, [&](uint32_t row) { return (*this)[row] <= key; }) -
           rows.begin();
  }

 private:
  const int32_t* offsets_;
  const char* bytes_;
  uint32_t size_;
};

// Sixteen bytes of the key, after those that all keys share, decide nearly every comparison.
struct SortEntry {
  uint64_t high;
  uint64_t low;
  RowRef ref;
};

size_t SharedLength(std::span<const KeyColumn> columns, bool are_sorted) {
  std::string_view shared = columns[0][0];
  for (const KeyColumn& keys : columns) {
    for (uint32_t row = 0; row < keys.size(); row += are_sorted ? std::max(keys.size() - 1, 1U) : 1)
      shared = {shared.begin(), std::ranges::mismatch(shared, keys[row]).in1};
  }
  return shared.size();
}

// Each batch may be in order already.
Batch InKeyOrder(std::vector<Batch> batches, bool are_sorted) {
  const std::vector<KeyColumn> columns(batches.begin(), batches.end());
  const size_t shared = SharedLength(columns, are_sorted);
  std::vector<size_t> starts = {0};
  for (const KeyColumn& keys : columns) starts.push_back(starts.back() + keys.size());
  std::vector<SortEntry> entries;
  entries.reserve(starts.back());
  for (uint32_t batch = 0; batch < columns.size(); ++batch) {
    for (uint32_t row = 0; row < columns[batch].size(); ++row) {
      std::array<char, 16> head{};
      columns[batch][row].substr(shared).copy(head.data(), head.size());
      entries.push_back(
          {LoadBig<uint64_t>(head.data()), LoadBig<uint64_t>(&head[8]), {batch, row}});
    }
  }
  const auto is_before = [&](const SortEntry& a, const SortEntry& b) {
    if (a.high != b.high) return a.high < b.high;
    return a.low != b.low ? a.low < b.low
                          : columns[a.ref.batch][a.ref.row] < columns[b.ref.batch][b.ref.row];
  };
  if (!are_sorted) std::ranges::sort(entries, is_before);
  for (size_t width = 1; are_sorted && width < columns.size(); width *= 2) {
    const auto start = [&](size_t batch) {
      return entries.data() + starts[std::min(batch, columns.size())];
    };
    for (size_t first = 0; first + width < columns.size(); first += 2 * width)
      std::inplace_merge(start(first), start(first + width), start(first + 2 * width), is_before);
  }
  const auto order = std::exchange(entries, {}) | std::views::transform(&SortEntry::ref) |
                     std::ranges::to<std::vector>();
  return GatherRows(std::move(batches), order);
}

}  // namespace

Sorter::Sorter(const Resources& resources, int64_t expected_bytes)
    : threads_(resources.threads),
      // The program's own code takes its part first.
      thread_bytes_(std::clamp((resources.memory - 64 * kMiB) / 8 / threads_, kMiB, 256 * kMiB)),
      // Small runs are sorted within the processor's caches.
      run_bytes_(std::min(std::max(expected_bytes / 64, 16 * kMiB), thread_bytes_)),
      room_(resources.memory / 3 - 128 * kMiB) {}

void Sorter::Add(Batch batch) {
  if (batch->num_rows() == 0) return;
  const int64_t bytes = CountBytes(batch);
  std::unique_lock lock(mutex_);
  pending_.push_back(std::move(batch));
  pending_bytes_ += bytes;
  if (pending_bytes_ < run_bytes_) return;
  std::vector<Batch> full = std::exchange(pending_, {});
  pending_bytes_ = 0;
  lock.unlock();
  AddRun(std::move(full));
}

void Sorter::AddRun(std::vector<Batch> batches) {
  const Batch sorted = InKeyOrder(std::move(batches), /*are_sorted=*/false);
  const int64_t bytes = CountBytes(sorted);
  std::unique_lock lock(mutex_);
  schema_ = sorted->schema();
  // Less than one run is not worth a file.
  const bool is_kept = (room_ -= bytes) >= 0 || (runs_.empty() && bytes < run_bytes_);
  if (!is_kept && !spill_) spill_.emplace();
  lock.unlock();
  Run run{CutIntoBlocks(sorted, !is_kept), is_kept ? sorted : nullptr};
  lock.lock();
  runs_.push_back(std::move(run));
}

std::vector<Sorter::Block> Sorter::CutIntoBlocks(const Batch& sorted, bool spills) {
  const int64_t bytes = CountBytes(sorted);
  const KeyColumn keys(sorted);
  const int64_t step = std::max<int64_t>(1, keys.size() * kBlockBytes / bytes);
  std::vector<Block> blocks;
  blocks.reserve(keys.size() / step + 1);
  for (int64_t first = 0; first < keys.size(); first += step) {
    const int64_t count = std::min(step, keys.size() - first);
    blocks.push_back({std::string(keys[first + count - 1]), count,
                      spills ? SpillBatch(*spill_, sorted->Slice(first, count))
                             : SpillFile::Extent{0, bytes * count / keys.size()}});
  }
  return blocks;
}

// A slice holds a block or two of each spilled run that it needs only a part of, so there may not
// be too many.
void Sorter::ShortenMerge(const std::stop_token& stop) {
  const auto most = static_cast<size_t>(thread_bytes_ / kBlockBytes / 2);
  const size_t kept =
      std::ranges::stable_partition(runs_, [](const Run& run) { return run.kept != nullptr; })
          .begin() -
      runs_.begin();
  while (runs_.size() - kept > most) {
    const auto inputs =
        std::span(runs_).subspan(kept, std::min(most, runs_.size() - kept - most + 1));
    Run longer;
    MergeRuns(
        inputs, INT64_MAX,
        [&](const Batch& slice) {
          return [&, blocks = CutIntoBlocks(slice, /*spills=*/true)] {
            longer.blocks.insert(longer.blocks.end(), blocks.begin(), blocks.end());
          };
        },
        stop);
    for (const Run& run : inputs) {
      for (const Block& block : run.blocks) spill_->Release(block.extent);
    }
    const auto first = runs_.begin() + static_cast<ptrdiff_t>(kept);
    runs_.erase(first, first + std::ssize(inputs));
    longer.blocks.shrink_to_fit();
    runs_.push_back(std::move(longer));
  }
}

void Sorter::MergeRuns(std::span<const Run> runs, int64_t slice_rows, const Work& work,
                       const std::stop_token& stop) const {
  std::vector<const Block*> blocks;
  int64_t rows_left = 0;
  for (const Block& block : runs | std::views::transform(&Run::blocks) | std::views::join) {
    blocks.push_back(&block);
    rows_left += block.rows;
  }
  std::ranges::sort(blocks, {}, &Block::last_key);
  std::vector<std::string> ends = {""};
  int64_t rows = 0;
  int64_t bytes = 0;
  for (size_t count = 0; const Block* block : blocks) {
    rows += block->rows;
    bytes += block->extent.size;
    rows_left -= block->rows;
    // With fewer blocks than runs, most of the work would go to their edges.
    const bool has_enough =
        ++count >= runs.size() / 2 && rows >= slice_rows && rows_left >= slice_rows / 2;
    if (!has_enough && bytes < thread_bytes_ && rows_left > 0) continue;
    ends.push_back(block->last_key);
    rows = bytes = 0;
    count = 0;
  }
  ParallelInOrder(ends.size() - 1, threads_, [&](size_t i) {
    ThrowIfStopped(stop);
    return work(Slice(runs, ends[i], ends[i + 1]));
  });
}

Batch Sorter::Slice(std::span<const Run> runs, const std::string& after,
                    const std::string& last) const {
  std::vector<Batch> parts;
  const auto take = [&](const Batch& batch) {
    const KeyColumn keys(batch);
    const int64_t first = keys.CountUpTo(after);
    if (const int64_t count = keys.CountUpTo(last) - first; count > 0)
      parts.push_back(count == keys.size() ? batch : batch->Slice(first, count));
  };
  for (const auto& [blocks, kept] : runs) {
    if (kept) take(kept);
    for (auto block = std::ranges::upper_bound(blocks, after, {}, &Block::last_key);
         !kept && block != blocks.end(); ++block) {
      take(ReadSpilled(*spill_, block->extent, schema_));
      if (block->last_key >= last) break;
    }
  }
  return InKeyOrder(std::move(parts), /*are_sorted=*/true);
}

void Sorter::Drain(int64_t slice_rows, const Work& work, const std::stop_token& stop) {
  if (!pending_.empty()) AddRun(std::exchange(pending_, {}));
  ShortenMerge(stop);
  MergeRuns(runs_, slice_rows, work, stop);
}

}  // namespace tarn
