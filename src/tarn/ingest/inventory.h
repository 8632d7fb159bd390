// Reads S3 Inventory reports, which are the only place where S3 shows an object's access tier.
#pragma once

#include <functional>
#include <string>

#include "tarn/engine/engine.h"
#include "tarn/storage/object_store.h"

namespace tarn {

struct InventoryEntry {
  std::string location;
  std::string tier;  // The access tier, or else the storage class, as S3 names it.
  int64_t time_ms = 0;
};

// `report` is a manifest.json, or one CSV or Parquet file of a report, which then counts as of its
// modification time. Earlier versions of objects are left out.
void ReadInventory(Engine& engine, ObjectStore& store, const std::string& report,
                   const std::function<void(InventoryEntry)>& take);

}  // namespace tarn
