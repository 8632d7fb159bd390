// What is going wrong now, and whose it is to mend. Finding out asks neither Kafka nor a data file.
#pragma once

#include "tarn/catalog/catalog.h"

namespace tarn {

void AddPipelineFaults(const Catalog& catalog, Faults& faults);

// Of the optimizers whose last run on the table failed.
void AddOptimizerFaults(const Catalog& catalog, const TableName& name, Faults& faults);

// The attached catalogs that any server cannot list. `noted_ms` is when this one last told the
// others.
void AddCatalogFaults(const Catalog& catalog, std::map<std::string, int64_t>& noted_ms,
                      Faults& faults);

}  // namespace tarn
