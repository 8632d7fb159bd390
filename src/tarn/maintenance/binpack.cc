#include "tarn/maintenance/binpack.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "tarn/base/error.h"
#include "tarn/engine/row_reader.h"
#include "tarn/engine/table_writer.h"
#include "tarn/maintenance/pieces.h"
#include "tarn/parquet/encoder.h"
#include "tarn/parquet/file_writer.h"
#include "tarn/parquet/source_file.h"
#include "tarn/parquet/splice.h"

namespace tarn {
namespace {

// A row group this large is left as it is.
constexpr int64_t kLargeRows = 100'000;
// Below this, pages are so small that copying them would slow every scan.
constexpr int64_t kJoinableRows = 2'000;
// Row groups are joined until they reach this.
constexpr int64_t kJoinedRows = 120'000;
constexpr int64_t kMostJoinedRows = 250'000;

enum class Way { kCopy, kJoin, kRewrite };

// Pieces that become one row group of the output. Units are independent of each other.
struct Unit {
  size_t group = 0;
  Way way = Way::kRewrite;
  std::vector<Piece> pieces;
  int64_t rows = 0;
  int64_t bytes = 0;

  void Add(const Piece& piece) {
    pieces.push_back(piece);
    rows += piece.rows;
    bytes += piece.bytes;
  }
};

class Packer {
 public:
  explicit Packer(const RewriteRequest& request)
      : request_(request),
        engine_(request.engine),
        table_(request.table),
        spliced_(table_.schema().fields, request.properties()),
        lineage_(hidden::WithLineage({}), request.properties()),
        output_(CarriedColumns(table_), request.properties()) {}

  const FileLayout& output() const { return output_; }

  // Appends the units of one group.
  void Gather(size_t group, std::span<const Piece> pieces, std::vector<Unit>& units) const {
    std::map<Way, Unit> filling;
    for (const Piece& piece : pieces) {
      const Way way = WayFor(*piece.task, piece.rows, piece.bytes);
      Unit& unit = filling.try_emplace(way, group, way).first->second;
      unit.Add(piece);
      if (way == Way::kCopy || unit.rows >= kJoinedRows || unit.bytes >= unit_bytes_) {
        units.push_back(std::move(filling.extract(way).mapped()));
      }
    }
    for (auto& [way, tail] : filling) {
      // What is left over joins the unit before it, rather than make a small row group.
      const auto last = std::find_if(units.rbegin(), units.rend(), [&](const Unit& unit) {
        return unit.group != group || unit.way == way;
      });
      if (last == units.rend() || last->group != group ||
          last->rows + tail.rows > kMostJoinedRows || last->bytes + tail.bytes > 2 * unit_bytes_) {
        units.push_back(std::move(tail));
        continue;
      }
      for (const Piece& piece : tail.pieces) last->Add(piece);
    }
  }

  // Sets the unit's way to the one that worked.
  std::vector<RowGroup> Build(Unit& unit) {
    if (unit.way != Way::kRewrite) {
      if (auto spliced = Splice(unit)) return {*std::move(spliced)};
      unit.way = Way::kRewrite;
    }
    return Rewrite(unit);
  }

 private:
  Way WayFor(const FileTask& task, int64_t rows, int64_t bytes) const {
    if (!task.deletes.empty() || bytes > 3 * output_.row_group_bytes()) return Way::kRewrite;
    if (rows >= kLargeRows || (rows >= kJoinableRows && bytes >= unit_bytes_)) return Way::kCopy;
    const bool wants_bloom_filters = std::ranges::any_of(spliced_.leaves(), &Leaf::bloom_filter);
    return rows >= kJoinableRows && !wants_bloom_filters ? Way::kJoin : Way::kRewrite;
  }

  std::optional<RowGroup> Splice(const Unit& unit) const {
    std::vector<RowGroup> inputs;
    BatchBuilder lineage(lineage_.fields());
    for (const Piece& piece : unit.pieces) {
      const DataFile& file = *piece.task->file;
      const bool fits = Reading(file.path, [&] {
        const SourceFile source(table_.store()->Open(file.path));
        const int row_group = std::max(piece.row_group, 0);
        if (!source.Fits(spliced_) || source.row_groups() == 0 ||
            source.Rows(row_group) != piece.rows ||
            (piece.row_group == Piece::kWholeFile && source.row_groups() != 1)) {
          return false;
        }
        RowGroup& input = inputs.emplace_back(source.Copy(row_group, spliced_.leaves().size()));
        // Only decoding can supply statistics that the writer left out.
        if (std::ranges::any_of(input.chunks,
                                [](const Chunk& chunk) { return !chunk.summary.nulls; }))
          return false;
        if (unit.way == Way::kCopy) VerifyChecksums(input, spliced_.parquet_schema());
        CarryNanCounts(piece, input);
        if (table_.has_row_lineage()) AddLineage(source, row_group, piece, lineage);
        return true;
      });
      if (!fits) return std::nullopt;
    }
    auto result = unit.way == Way::kCopy ? std::move(inputs[0]) : Join(unit, inputs);
    if (!result || !table_.has_row_lineage()) return result;
    std::ranges::move(EncodeRowGroup(lineage_, std::vector{lineage.Finish()}).chunks,
                      std::back_inserter(result->chunks));
    return result;
  }

  std::optional<RowGroup> Join(const Unit& unit, std::span<const RowGroup> inputs) const {
    try {
      return JoinRowGroups(spliced_, inputs);
    } catch (const std::exception&) {
      // Join each input alone, to name the one that is damaged.
      for (size_t i = 0; i < inputs.size(); ++i) {
        Reading(unit.pieces[i].task->file->path,
                [&] { JoinRowGroups(spliced_, inputs.subspan(i, 1)); });
      }
      throw;
    }
  }

  // Only manifests count NaNs, and only for whole files.
  void CarryNanCounts(const Piece& piece, RowGroup& input) const {
    for (size_t i = 0; i < input.chunks.size(); ++i) {
      const ColumnStats* stats = piece.task->file->FindStats(spliced_.leaves()[i].field);
      if (stats != nullptr && (stats->nans == 0 || piece.rows == piece.task->file->rows))
        input.chunks[i].nans = stats->nans;
    }
  }

  // Inherited ids depend on the position in the file, so a splice writes them out.
  static void AddLineage(const SourceFile& source, int row_group, const Piece& piece,
                         BatchBuilder& lineage) {
    const DataFile& file = *piece.task->file;
    auto ids = source.ReadLongs(row_group, hidden::kRowId);
    auto sequences = source.ReadLongs(row_group, hidden::kLastUpdated);
    ids.resize(piece.rows);
    sequences.resize(piece.rows);
    Values row(2);
    for (int64_t i = 0; i < piece.rows; ++i) {
      if (file.first_row_id && !ids[i]) ids[i] = *file.first_row_id + piece.first_row + i;
      if (file.first_row_id && !sequences[i]) sequences[i] = file.sequence;
      row[0] = Value::OrNull(ids[i]);
      row[1] = Value::OrNull(sequences[i]);
      lineage.Add(row);
    }
  }

  std::vector<RowGroup> Rewrite(const Unit& unit) {
    std::call_once(reader_made_, [&] {
      reader_.emplace(engine_, table_, output_.fields()).Prepare(request_.tasks(), request_.stop);
    });
    std::vector<RowGroup> encoded;
    std::vector<Batch> batches;
    int64_t bytes = 0;
    const auto flush = [&] {
      std::ranges::move(EncodeRows(output_, std::exchange(batches, {})),
                        std::back_inserter(encoded));
      bytes = 0;
    };
    for (const Piece& piece : unit.pieces) {
      ReadPiece(table_, *reader_, piece, [&](Batch batch) {
        bytes += CountBytes(batch);
        batches.push_back(std::move(batch));
        if (bytes >= 2 * unit_bytes_limit_) flush();
      });
    }
    flush();
    return encoded;
  }

  const RewriteRequest& request_;
  Engine& engine_;
  const Table& table_;
  FileLayout spliced_;
  FileLayout lineage_;
  FileLayout output_;
  // What one thread may hold of its inputs, and so the most that a unit gathers.
  int64_t unit_bytes_limit_ =
      std::max(WriteBudget(engine_.resources()) / engine_.resources().threads, 4 * kMiB);
  int64_t unit_bytes_ = std::min(output_.row_group_bytes(), unit_bytes_limit_);
  std::once_flag reader_made_;
  std::optional<RowReader> reader_;
};

}  // namespace

RewrittenFiles BinPack(const RewriteRequest& request) {
  const Table& table = request.table;
  const int threads = request.engine.resources().threads;
  Packer packer(request);
  std::vector<Unit> units;
  for (size_t group = 0; group < request.groups.size(); ++group)
    packer.Gather(group, PiecesOf(table, request.groups[group].tasks, threads), units);

  RewrittenFiles result;
  std::optional<RollingWriter> out;
  ParallelInOrder(units.size(), threads, [&](size_t i) {
    ThrowIfStopped(request.stop);
    return [&, i, row_groups = packer.Build(units[i])] {
      const Unit& unit = units[i];
      const DataFile& like = *unit.pieces[0].task->file;
      if (!out) {
        out.emplace(request.files, packer.output(), [&table, &like] {
          return DataFile{.path = table.NewDataPath(table.Spec(like.spec_id), like.partition),
                          .spec_id = like.spec_id,
                          .partition = like.partition};
        });
      }
      for (const RowGroup& row_group : row_groups) out->Append(row_group);
      auto& [copied, joined, rewritten] = result.moved;
      (unit.way == Way::kCopy ? copied : unit.way == Way::kJoin ? joined : rewritten) += unit.bytes;
      if (i + 1 < units.size() && units[i + 1].group == unit.group) return;
      std::ranges::move(out->Finish(), std::back_inserter(result.files));
      out.reset();
    };
  });
  return result;
}

}  // namespace tarn
