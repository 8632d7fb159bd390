// What is wrong with a table, and what would mend it. It reads metadata only.
#pragma once

#include "tarn/maintenance/job.h"

namespace tarn {

// What Tarn itself can do about a finding.
enum class Cure {
  kNone,
  kOptimize,
  kOptimizeCold,
  kOptimizeAll,
  kVacuum,
  kResumeTable,
  kResumeAll,
  kRunAgain,
};

struct Finding {
  std::string check;
  std::string severity;  // info or warning
  std::string message;
  std::string remedy;
  Cure cure = Cure::kNone;
  std::string optimizer;  // The type to run again.
};

// Of the main branch. Shares lie between 0 and 1.
struct Health {
  int64_t data_files = 0;
  int64_t bytes = 0;
  int64_t rows = 0;  // Deleted ones included.
  int64_t small_files = 0;
  double small_file_share = 0;
  int64_t delete_files = 0;
  double delete_burden = 0;  // Deletes for each stored row.
  std::optional<double> clustering_overlap;
  int64_t snapshots = 0;
  int64_t manifests = 0;
  int64_t partitions = 0;
  double partition_skew = 0;  // Rows of the largest for each of the median one.
  std::optional<int64_t> last_write_ms;
  std::vector<Finding> findings;
};

Health Diagnose(const Job& job);

// For a table on which Diagnose has failed.
Finding Unreadable(const TableName& table, const std::exception& failure);

// The size that compaction aims at, even where its other settings are wrong.
int64_t TargetSizeOf(const Job& job);

}  // namespace tarn
