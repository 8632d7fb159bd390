// Checks a table for a caller, who may well have come because its metadata is damaged.
#pragma once

#include "tarn/catalog/catalog.h"
#include "tarn/maintenance/check.h"

namespace tarn {

CheckReport Check(Engine& engine, const Catalog& catalog, const TableName& name, bool deep,
                  const std::stop_token& stop);

}  // namespace tarn
