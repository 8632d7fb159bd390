// The row groups of the files that a rewrite reads, which are its units of work.
#pragma once

#include "tarn/engine/row_reader.h"

namespace tarn {

struct Piece {
  static constexpr int kWholeFile = -1;

  const FileTask* task = nullptr;
  int row_group = 0;
  int64_t first_row = 0;
  int64_t rows = 0;
  int64_t bytes = 0;  // Its share of the file, footer included.
};

// In order. They point into `tasks`.
std::vector<Piece> PiecesOf(const Table& table, std::span<const FileTask> tasks, int threads);

// Reads the live rows, except those `also_deleted`. Throws if the piece is damaged.
void ReadPiece(const Table& table, const RowReader& reader, const Piece& piece,
               const BatchSink& sink, const RowSet* also_deleted = nullptr);

}  // namespace tarn
