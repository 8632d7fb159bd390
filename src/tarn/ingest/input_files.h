// The files of one load. They are read twice: once to see what they hold, and once for their rows.
#pragma once

#include <array>
#include <functional>
#include <stop_token>

#include "tarn/engine/row_reader.h"
#include "tarn/ingest/conversion.h"
#include "tarn/ingest/csv_reader.h"

namespace tarn {

// Called, perhaps from several threads, with the bytes read since the last call.
using Progress = std::function<void(int64_t)>;

class InputFiles {
 public:
  // Makes the first pass. Keeps the reference to `engine`.
  InputFiles(Engine& engine, const std::vector<std::string>& paths, ReadOptions options,
             Progress progress, std::stop_token stop);

  size_t size() const { return files_.size(); }
  // What was assumed about the files, for the user to know.
  std::vector<std::string> Notes(bool infers_types) const;

  // The columns of a new table that holds every value of every file.
  std::vector<Field> InferColumns() const;

  // The second pass over one file. Thread-safe.
  void Read(size_t index, const std::vector<Field>& columns, const BatchSink& sink) const;

 private:
  struct File {
    std::string path;
    int64_t size = 0;
    InputFormat format = InputFormat::kDetect;
    std::string encoding;
    CsvDialect dialect;
    ColumnEvidence evidence;
    std::array<bool, 2> shows_mark{};  // In any of its number columns.
    std::vector<Field> parquet_columns;
  };

  void Survey(File& file) const;
  void ForEachRecord(const File& file, const std::function<void(const Record&)>& visit) const;
  std::optional<char> MarkOf(const File& file, const ColumnEvidence& column) const;
  Spelling SpellingOf(const File& file, const Field& field, const ColumnEvidence* own,
                      const ColumnEvidence* all) const;
  void ReadParquetFile(const File& file, const std::vector<Field>& columns,
                       const BatchSink& sink) const;

  Engine& engine_;
  ReadOptions options_;
  Progress progress_;
  std::stop_token stop_;
  std::vector<File> files_;
  ColumnEvidence evidence_;  // Of all text files.
};

}  // namespace tarn
