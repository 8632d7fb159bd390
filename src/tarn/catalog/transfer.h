// Copies a whole catalog into another database, of either kind. No table's file is touched.
#pragma once

#include "tarn/catalog/database.h"

namespace tarn {

// Each copies all or nothing, refuses a target that holds a catalog, and returns the number of
// rows.
int64_t CopyCatalog(Database& from, Database& to);
// Also retires `from`, so that a process that still uses it fails instead of forking the tables.
int64_t MoveCatalog(Database& from, Database& to);

}  // namespace tarn
