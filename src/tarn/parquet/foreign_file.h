// A Parquet file that belongs to no table, as its footer describes it.
#pragma once

#include <map>

#include "tarn/storage/object_store.h"
#include "tarn/table/data_file.h"
#include "tarn/table/schema.h"

namespace tarn {

struct ForeignFile {
  std::vector<Field> columns;             // Their ids are made up, and hold for this file alone.
  std::map<FieldId, FieldId> stored_ids;  // Of those fields that have one in the file.
  DataFile file;                          // Without a path.
  // Why Iceberg's readers could not take it as it is; empty if they can.
  std::string obstacle;
};

// Reads the footer alone.
ForeignFile DescribeForeign(const std::shared_ptr<ObjectReader>& reader);

}  // namespace tarn
