// File actions as the table's files, and back.
#pragma once

#include "tarn/delta/statistics.h"
#include "tarn/storage/object_store.h"
#include "tarn/table/table.h"

namespace tarn::delta {

inline constexpr const char* kChangesFolder = "_change_data";
// In a file's tags: the version of the compaction that wrote it, which a checkpoint would forget.
inline constexpr const char* kRewrittenTag = "tarn.rewritten-at";
inline constexpr const char* kClusteringProvider = "tarn";

// The files of versions with one definition, as columns of `schema`. Thread-safe.
class FileDecoder {
 public:
  FileDecoder(DefinitionPtr definition, std::shared_ptr<const Schema> schema, std::string location,
              int threads = 1);

  const PartitionSpec& spec() const { return spec_; }

  // The file's `rows` are negative if its action does not tell them.
  FileTask Decode(const FileAction& action, Content content = Content::kData,
                  bool with_bounds = true) const;
  // Opens the file if its action does not tell its rows.
  FileTask Counted(const FileAction& action, ObjectStore& store, Content content = Content::kData,
                   bool with_bounds = true) const;

  // The tasks that might match, counted.
  std::vector<FileTask> Plan(std::span<const FileActionPtr> actions, const Predicate& filter,
                             ObjectStore& store, Content content = Content::kData) const;

 private:
  Values PartitionOf(const FileAction& action) const;

  DefinitionPtr definition_;
  std::shared_ptr<const Schema> schema_;
  std::string location_;
  int threads_;
  PartitionSpec spec_;
  std::vector<std::string> partition_keys_;
  StatisticsReader statistics_;
};

// Without statistics. `file` lies in the table at `location`.
FileAction NewFileAction(const DataFile& file, const Definition& definition,
                         const std::string& location, int64_t now_ms);

// The `remove` for an `add`.
FileActionPtr RemovalOf(const FileAction& add, bool changes_data, int64_t now_ms);

// Such as `day=2024-03-01/`; empty without partitioning.
std::string PartitionFolder(const PartitionSpec& spec, const Values& partition);

}  // namespace tarn::delta
