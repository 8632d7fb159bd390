// The metadata tables of an Iceberg table, such as `files` and `snapshots`.
#pragma once

#include "tarn/table/table.h"

namespace tarn::iceberg {

class IcebergTable;

// Nothing if there is none of that name.
std::optional<Listing> MetadataTable(std::string_view what, const IcebergTable& of,
                                     const ReadPoint& point);

}  // namespace tarn::iceberg
