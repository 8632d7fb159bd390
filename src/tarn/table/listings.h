// The metadata tables that the formats share, with Iceberg's column names.
#pragma once

#include <set>

#include "tarn/table/table.h"

namespace tarn::listing {

inline const Type kInt{TypeId::kInt};
inline const Type kLong{TypeId::kLong};
inline const Type kText{TypeId::kString};
inline const Type kBytes{TypeId::kBinary};
inline const Type kFlag{TypeId::kBoolean};
inline const Type kTime{TypeId::kTimestampTz};

std::vector<Field> Columns(std::initializer_list<std::pair<const char*, Type>> columns);
inline Value Micros(int64_t ms) { return ms * 1000; }

// Is called from several threads as rows are read, and may leave out bounds that nobody asked for.
using FileAt = std::function<FilePtr(size_t row, bool with_bounds)>;
Listing Files(const PartitionSpecs& specs, size_t count, FileAt file_at);
Listing Files(const PartitionSpecs& specs, std::vector<FilePtr> files);
Listing Partitions(const PartitionSpecs& specs, std::span<const FilePtr> files,
                   std::span<const Version> versions);
Listing Snapshots(std::span<const Version> versions,
                  const std::function<Value(SnapshotId)>& manifest_list);
// `entries` are the times at which snapshots became current.
Listing History(std::span<const Version> entries, const std::set<SnapshotId>& ancestors);
Listing Refs(const std::map<std::string, Ref>& refs);
Listing OfProperties(const Properties& properties);

}  // namespace tarn::listing
