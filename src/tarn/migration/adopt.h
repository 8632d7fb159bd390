// Makes a folder of Parquet files an Iceberg table, without copying or changing one.
#pragma once

#include "tarn/service/warehouse.h"

namespace tarn::migration {

struct AdoptRequest {
  TableName table;
  std::string folder;
  std::vector<Field> types;
  Properties properties;
  bool dry_run = false;
};

struct AdoptReport {
  TablePtr table;
  int64_t files = 0;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t partitions = 0;
};

// Needs an administrator, as does every choice of a location.
AdoptReport Adopt(Warehouse& warehouse, const Catalog& catalog, const AdoptRequest& request,
                  const std::stop_token& stop);

}  // namespace tarn::migration
