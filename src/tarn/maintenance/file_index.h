// The data files of a table's main branch, by partition and by size. Making it reads metadata only.
#pragma once

#include "tarn/table/table.h"

namespace tarn {

struct FileIndex {
  struct File {
    std::string path;
    size_t partition = 0;
    int64_t rows = 0;
    int64_t bytes = 0;
    int64_t delete_files = 0;
  };
  struct Partition {
    std::string name;
    std::vector<std::string> values;  // None if it belongs to an earlier partitioning.
    int64_t files = 0;
    int64_t small_files = 0;
    int64_t delete_files = 0;
    int64_t rows = 0;
    int64_t bytes = 0;
  };

  FileIndex(const Table& table, int64_t small_below);

  std::vector<File> files;            // Smallest first.
  std::vector<size_t> by_path;        // Places in `files`.
  std::vector<Partition> partitions;  // In the order of their values.
};

}  // namespace tarn
