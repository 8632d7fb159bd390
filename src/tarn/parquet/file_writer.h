// Stores row groups as one Parquet file, with its footer, page indexes and bloom filters.
#pragma once

#include <functional>
#include <memory>

#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/row_group.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/data_file.h"

namespace tarn {

// A file that is dropped before Finish() leaves nothing behind.
class FileWriter {
 public:
  // `file` has its path and partition. `layout` outlives the writer.
  FileWriter(ObjectStore& store, const FileLayout& layout, DataFile file);
  ~FileWriter();

  void Append(const RowGroup& group);
  int64_t size() const;

  // Makes the file durable, and returns it with its statistics.
  FilePtr Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Stores row groups of one partition in files of the target size.
class RollingWriter {
 public:
  // `next_file` gives the path and partition of each new file.
  RollingWriter(ObjectStore& store, const FileLayout& layout, std::function<DataFile()> next_file)
      : store_(store), layout_(layout), next_file_(std::move(next_file)) {}

  void Append(const RowGroup& group);
  std::vector<FilePtr> Finish();

 private:
  ObjectStore& store_;
  const FileLayout& layout_;
  std::function<DataFile()> next_file_;
  std::unique_ptr<FileWriter> open_;
  std::vector<FilePtr> finished_;
};

}  // namespace tarn
