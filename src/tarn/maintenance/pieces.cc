#include "tarn/maintenance/pieces.h"

#include <ranges>

#include "tarn/base/error.h"
#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/source_file.h"

namespace tarn {
namespace {

std::vector<Piece> PiecesOf(const Table& table, const FileTask& task) {
  const DataFile& file = *task.file;
  if (file.format != kParquetFormat)
    throw Unsupported("{}: data files in {} are not supported", file.path, file.format);
  // Most small files have one row group, and need not be opened twice to find that out.
  if (file.split_offsets.size() == 1 && file.rows < 100'000)
    return {{&task, Piece::kWholeFile, 0, file.rows, file.size}};
  return Reading(file.path, [&] {
    const SourceFile source(table.store()->Open(file.path));
    std::vector<Piece> pieces;
    int64_t rows = 0;
    int64_t unshared = file.size;
    for (int i = 0; i < source.row_groups(); ++i) {
      const int64_t bytes = i + 1 < source.row_groups() ? source.Bytes(i) : unshared;
      pieces.push_back({&task, i, rows, source.Rows(i), bytes});
      rows += source.Rows(i);
      unshared -= bytes;
    }
    if (rows != file.rows)
      throw Corrupt("it has {} rows, but the table records {}", rows, file.rows);
    if (pieces.empty()) pieces.push_back({&task, Piece::kWholeFile, 0, 0, file.size});
    return pieces;
  });
}

}  // namespace

std::vector<Piece> PiecesOf(const Table& table, std::span<const FileTask> tasks, int threads) {
  std::vector<std::vector<Piece>> by_file(tasks.size());
  ParallelFor(tasks.size(), threads, [&](size_t i) { by_file[i] = PiecesOf(table, tasks[i]); });
  return by_file | std::views::join | std::ranges::to<std::vector>();
}

void ReadPiece(const Table& table, const RowReader& reader, const Piece& piece,
               const BatchSink& sink, const RowSet* also_deleted) {
  const DataFile& file = *piece.task->file;
  const auto row_group =
      piece.row_group == Piece::kWholeFile ? std::nullopt : std::optional<size_t>(piece.row_group);
  // DuckDB's reader does not look at checksums, and new ones would hide the damage for good.
  Reading(file.path,
          [&] { SourceFile(table.store()->Open(file.path)).VerifyChecksums(row_group); });
  int64_t rows = 0;
  reader.Read(
      *piece.task,
      [&](Batch batch) {
        rows += CountRows(batch);
        sink(std::move(batch));
      },
      row_group, also_deleted);
  if (piece.task->deletes.empty() && also_deleted == nullptr && rows != piece.rows)
    throw Corrupt("{} gave {} rows where {} were expected", file.path, rows, piece.rows);
}

}  // namespace tarn
