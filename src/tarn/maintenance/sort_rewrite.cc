#include "tarn/maintenance/sort_rewrite.h"

#include <atomic>

#include "tarn/base/error.h"
#include "tarn/engine/sort_keys.h"
#include "tarn/engine/sorter.h"
#include "tarn/engine/table_writer.h"
#include "tarn/maintenance/pieces.h"
#include "tarn/parquet/encoder.h"
#include "tarn/parquet/file_writer.h"

namespace tarn {
namespace {

std::vector<Field> WithPosition(std::vector<Field> columns) {
  columns.push_back({hidden::kPosition, "", {TypeId::kLong}});
  return columns;
}

// Takes the rows of one group in order, and divides them into partitions and files.
class GroupWriter {
 public:
  GroupWriter(const RewriteRequest& request, const FileLayout& layout, const DataFile& like,
              SpillFile* trail)
      : request_(request), layout_(layout), like_(like), trail_(trail) {}

  // Thread-safe, unlike the step that it returns.
  std::function<void()> Encode(const Batch& keyed) {
    std::vector<uint64_t> origins;
    const Batch batch = SortKeys::Detach(keyed, trail_ != nullptr ? &origins : nullptr);
    std::vector<std::pair<Values, std::vector<RowGroup>>> encoded;
    if (like_.spec_id == request_.table.spec().id) {
      encoded.emplace_back(like_.partition, EncodeRows(layout_, {&batch, 1}));
    } else {
      std::vector<uint64_t> regrouped;
      for (const auto& [values, rows] : DivideRows(request_.table, batch)) {
        encoded.emplace_back(values, EncodeRows(layout_, std::vector{TakeRows(batch, rows)}));
        for (size_t i = 0; trail_ != nullptr && i < rows.size(); ++i)
          regrouped.push_back(origins[rows[i]]);
      }
      origins = std::move(regrouped);
    }
    return [this, encoded = std::move(encoded), origins = std::move(origins)] {
      for (const auto& [partition, row_groups] : encoded) Append(partition, row_groups);
      if (trail_ != nullptr)
        result_.origins.push_back(trail_->Append(
            {reinterpret_cast<const char*>(origins.data()), std::span(origins).size_bytes()}));
    };
  }

  SortedGroup Finish() {
    Close();
    return std::move(result_);
  }

 private:
  void Append(const Values& partition, std::span<const RowGroup> row_groups) {
    if (!out_ || TupleKey(partition) != partition_) {
      Close();
      partition_ = TupleKey(partition);
      out_.emplace(
          request_.files, layout_,
          [&table = request_.table, &order = request_.policy.clustering, &cube = cube_, partition] {
            return DataFile{.path = order.Tagged(table.NewDataPath(table.spec(), partition), cube),
                            .spec_id = table.spec().id,
                            .partition = partition,
                            .sort_order_id = order.sort_order_id,
                            .is_clustered = order.is_liquid};
          });
    }
    for (const RowGroup& row_group : row_groups) out_->Append(row_group);
  }

  void Close() {
    if (out_) std::ranges::move(out_->Finish(), std::back_inserter(result_.files));
    out_.reset();
  }

  const RewriteRequest& request_;
  const FileLayout& layout_;
  const DataFile& like_;
  SpillFile* trail_;
  std::string cube_ = request_.policy.clustering.NewCube();
  std::optional<RollingWriter> out_;
  std::string partition_;
  SortedGroup result_;
};

class GroupSorter {
 public:
  GroupSorter(const RewriteRequest& request, SpillFile* trail)
      : request_(request),
        table_(request.table),
        trail_(trail),
        layout_(CarriedColumns(table_), request.properties()),
        reader_(request.engine, table_, WithPosition(layout_.fields())) {
    reader_.Prepare(request.tasks(), request.stop);
  }

  // Thread-safe.
  SortedGroup Sort(const CompactionGroup& group, const Resources& resources) const {
    const DataFile& like = *group.tasks[0].file;
    const Clustering& order = request_.policy.clustering;
    SortKeys keys(table_.schema(),
                  std::span(table_.spec().fields)
                      .first(like.spec_id == table_.spec().id ? 0 : table_.spec().fields.size()),
                  order.keys, order.strategy == Strategy::kZOrder);
    const std::vector<Piece> pieces = PiecesOf(table_, group.tasks, resources.threads);
    int64_t stored_rows = 1;
    for (const Piece& piece : pieces) stored_rows += piece.rows;
    Sample(keys, group, stored_rows, resources.threads);

    constexpr int kUsualCompression = 6;
    Sorter sorter(resources, group.bytes * kUsualCompression);
    std::atomic<int64_t> rows = 0;
    ParallelFor(pieces.size(), resources.threads, [&](size_t i) {
      ReadPiece(table_, reader_, pieces[i], [&](const Batch& batch) {
        ThrowIfStopped(request_.stop);
        rows += CountRows(batch);
        sorter.Add(keys.Attach(batch, pieces[i].task - group.tasks.data()));
      });
    });

    GroupWriter writer(request_, layout_, like, trail_);
    const double rows_in_a_byte =
        static_cast<double>(stored_rows) / std::max<int64_t>(group.bytes, 1);
    sorter.Drain(
        std::clamp<int64_t>(layout_.row_group_bytes() * rows_in_a_byte, 100, kRowGroupRows),
        [&](const Batch& slice) { return writer.Encode(slice); }, request_.stop);
    SortedGroup sorted = writer.Finish();
    for (const FilePtr& file : sorted.files) rows -= file->rows;
    if (rows != 0)
      throw Corrupt("the sort of {} would change its number of rows by {}",
                    table_.name().ToString(), -rows);
    return sorted;
  }

 private:
  void Sample(SortKeys& keys, const CompactionGroup& group, int64_t rows, int threads) const {
    constexpr int64_t kSampleRows = 50'000;
    const std::vector<Field> columns = keys.SampledColumns();
    if (columns.empty()) return;
    const RowReader reader(request_.engine, table_, columns);
    ParallelFor(group.tasks.size(), threads, [&](size_t i) {
      ThrowIfStopped(request_.stop);
      // An odd step does not keep time with the usual cycles in data.
      reader.Read({group.tasks[i].file},
                  [&](const Batch& batch) { keys.Sample(batch, rows / kSampleRows | 1); });
    });
    keys.EndSample();
  }

  const RewriteRequest& request_;
  const Table& table_;
  SpillFile* trail_;
  FileLayout layout_;
  RowReader reader_;
};

}  // namespace

std::vector<SortedGroup> SortGroups(const RewriteRequest& request, SpillFile* trail) {
  const auto& groups = request.groups;
  const Resources all = request.engine.resources();
  const GroupSorter sorter(request, trail);
  std::vector<SortedGroup> sorted(groups.size());
  // A large group keeps all threads busy by itself. Small ones get a thread each.
  const auto is_large = [&](size_t i) {
    return groups.size() == 1 || groups[i].bytes > 8 * kMiB * all.threads;
  };
  ParallelFor(groups.size(), all.threads, [&](size_t i) {
    if (!is_large(i)) sorted[i] = sorter.Sort(groups[i], {1, all.memory / all.threads});
  });
  for (size_t i = 0; i < groups.size(); ++i) {
    if (is_large(i)) sorted[i] = sorter.Sort(groups[i], all);
  }
  return sorted;
}

}  // namespace tarn
