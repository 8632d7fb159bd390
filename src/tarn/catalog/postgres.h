// The catalog's database in PostgreSQL, in the first schema of the search path.
#pragma once

#include "tarn/catalog/database.h"

namespace tarn {

// It connects at its first use, keeps a few connections, and replaces those that have broken.
std::unique_ptr<Database> OpenPostgres(const std::string& uri);

}  // namespace tarn
