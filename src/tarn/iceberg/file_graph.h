// The FileGraph of an Iceberg table.
#pragma once

#include <memory>

#include "tarn/table/file_graph.h"

namespace tarn::iceberg {

class IcebergTable;

// Keeps the reference.
std::unique_ptr<FileGraph> GraphOf(const IcebergTable& table);

}  // namespace tarn::iceberg
