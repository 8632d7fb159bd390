// The tables of the catalog's database, and how an older database gets them.
#pragma once

#include <string>

#include "tarn/catalog/sqlite.h"

namespace tarn {

// Throws if a newer Tarn has written the database at `path`.
void Migrate(Sqlite& database, const std::string& path);

}  // namespace tarn
