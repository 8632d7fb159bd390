// Expires snapshots, and deletes the files that only they held.
#pragma once

#include "tarn/maintenance/job.h"

namespace tarn {

struct ExpiryOptions {
  bool deletes_files = true;
  bool dry_run = false;
  bool may_defer = true;  // Where the table's rules ask for a delay.
};

struct ExpiryReport {
  alter::Expire expired;
  std::vector<ObjectInfo> deleted;
  std::vector<ObjectInfo> deferred;  // No longer needed, and left for a run after the delay.
  std::vector<std::string> outside;  // No longer needed, but not in the table's location, so kept.
};

// `choose` is asked again if another commit gets in the way. Metadata files that the table no
// longer lists are deleted too.
ExpiryReport Expire(Job& job, const std::function<alter::Expire(const Table&)>& choose,
                    ExpiryOptions options);

}  // namespace tarn
