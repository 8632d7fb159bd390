// Maintenance that a user asks for, with the privileges that it takes.
#pragma once

#include "tarn/catalog/catalog.h"
#include "tarn/maintenance/check.h"
#include "tarn/maintenance/optimize.h"

namespace tarn {

OptimizeReport Optimize(Engine& engine, const Catalog& catalog, const TableName& name,
                        const OptimizeRequest& request, const std::stop_token& stop);

CheckReport Check(Engine& engine, const Catalog& catalog, const TableName& name, bool deep,
                  const std::stop_token& stop);

}  // namespace tarn
