// Removes rows from a table physically, with all history that holds them.
#pragma once

#include "tarn/maintenance/job.h"

namespace tarn {

struct EraseRequest {
  std::string where;
  bool dry_run = false;  // Reads no data, and so reports what might hold the rows.
  bool drop_refs = false;
};

struct EraseReport {
  // Where the rows may live on.
  struct Copy {
    std::string kind;  // Such as ref or adopted-file.
    std::string name;
    std::string remedy;
  };

  int64_t rows = 0;  // That the main branch had.
  int64_t files_rewritten = 0;
  int64_t files_deleted = 0;
  int64_t snapshots_expired = 0;
  std::vector<std::string> refs_dropped;
  std::vector<Copy> remaining;
};

// It goes on until it finds no trace, and can be run again after a failure. Nothing that it stores
// quotes the condition.
EraseReport Erase(Job& job, const EraseRequest& request);

}  // namespace tarn
