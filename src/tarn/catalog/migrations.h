// The tables of the catalog's database, and how an older database gets them.
#pragma once

#include "tarn/catalog/database.h"

namespace tarn {

// In place of its version, in a database whose contents have moved. `tarn_moved` says where to.
inline constexpr int kMovedVersion = -1;

// Throws if a newer Tarn has written the database, or it has been moved.
void Migrate(Database& database);

// Each comes after those that it refers to.
std::vector<std::string> CatalogTables();

}  // namespace tarn
