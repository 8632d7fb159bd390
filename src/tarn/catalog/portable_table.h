// A table as text, from which a process without the catalog can read its files and write new ones.
#pragma once

#include "tarn/storage/object_store.h"
#include "tarn/table/table.h"

namespace tarn {

// Why the table cannot be passed on; empty if it can.
std::string PortingObstacle(const Table& table);

std::string ToPortable(const Table& table);
// As it stood then. It cannot be committed.
TablePtr FromPortable(const std::string& text, const StorePtr& store);

}  // namespace tarn
