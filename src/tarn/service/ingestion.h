#pragma once

// Runs the pipelines of a catalog. It learns of changes from the catalog's database, so it follows
// those of other processes too.

#include <stop_token>

#include "tarn/base/resources.h"
#include "tarn/catalog/catalog.h"

namespace tarn {

struct IngestionSettings {
  bool is_enabled = true;
  // Zero stands for the process's threads but at least two, or a quarter of its memory up to 1 GiB.
  Resources budget{0, 0};
};

// Returns after `stop`. What has been read but not committed is read again by the next run.
// `observe` gets each change of a topic's state, on several threads.
void RunIngestion(const Catalog& catalog, const IngestionSettings& settings, Resources process,
                  const std::function<void(const StreamState&)>& observe,
                  const std::stop_token& stop);

}  // namespace tarn
