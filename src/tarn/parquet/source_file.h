// A Parquet file that is read as stored bytes, without decoding its values. Not thread-safe.
#pragma once

#include <memory>
#include <string>

#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/row_group.h"
#include "tarn/storage/object_store.h"

namespace parquet {
class FileMetaData;
}
namespace arrow::io {
class RandomAccessFile;
}

namespace tarn {

// The same as SourceFile::VerifyChecksums, for a row group that has been copied.
void VerifyChecksums(const RowGroup& group, const parquet::SchemaDescriptor& schema);

class SourceFile {
 public:
  // A small file is read at once, and is not held open.
  explicit SourceFile(const std::shared_ptr<ObjectReader>& reader);
  explicit SourceFile(const std::shared_ptr<arrow::Buffer>& bytes);

  int row_groups() const;
  int64_t Rows(int group) const;
  int64_t Bytes(int group) const;

  // Whether the file's first columns are stored just as `layout` stores them, with nothing after
  // them but row lineage. Names matter only where readers go by them.
  bool Fits(const FileLayout& layout) const;

  // The first `columns` chunks of a row group.
  RowGroup Copy(int group, size_t columns) const;

  // Throws if a page of the row group, or of the whole file, fails its checksum.
  void VerifyChecksums(std::optional<size_t> group = {}) const;

  // Top-level columns by field id, decoded. Empty if the file has no such column.
  std::vector<std::optional<int64_t>> ReadLongs(int group, FieldId field) const;
  std::vector<std::optional<std::string>> ReadStrings(int group, FieldId field) const;

 private:
  Chunk CopyChunk(int group, int column) const;
  template <typename Physical, typename Result, typename Convert>
  std::vector<std::optional<Result>> ReadColumn(int group, FieldId field, Convert convert) const;

  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::shared_ptr<parquet::FileMetaData> footer_;
};

}  // namespace tarn
