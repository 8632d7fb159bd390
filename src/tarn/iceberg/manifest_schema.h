// The Avro schemas of manifests and manifest lists, for format versions 2 and 3.
#pragma once

#include <string>

#include "tarn/table/layout.h"

namespace tarn::iceberg {

// In the header of Tarn's manifest lists, since nothing else shows a cut between two blocks.
inline constexpr const char* kManifestCountKey = "tarn.manifests";

// The field ids that the specification gives their members.
namespace id {
enum : FieldId {
  kStatus = 0,
  kSnapshotId = 1,
  kDataFile = 2,
  kSequenceNumber = 3,
  kFileSequenceNumber = 4,
  kFilePath = 100,
  kFileFormat = 101,
  kPartition = 102,
  kRecordCount = 103,
  kFileSize = 104,
  kColumnSizes = 108,
  kValueCounts = 109,
  kNullCounts = 110,
  kLowerBounds = 125,
  kUpperBounds = 128,
  kKeyMetadata = 131,
  kSplitOffsets = 132,
  kContent = 134,
  kEqualityIds = 135,
  kNanCounts = 137,
  kSortOrderId = 140,
  kFirstRowId = 142,
  kReferencedFile = 143,
  kContentOffset = 144,
  kContentSize = 145,

  kManifestPath = 500,
  kManifestLength = 501,
  kSpecId = 502,
  kAddedSnapshotId = 503,
  kAddedFiles = 504,
  kExistingFiles = 505,
  kDeletedFiles = 506,
  kPartitions = 507,
  kContainsNull = 509,
  kLowerBound = 510,
  kUpperBound = 511,
  kAddedRows = 512,
  kExistingRows = 513,
  kDeletedRows = 514,
  kManifestSequence = 515,
  kMinSequence = 516,
  kManifestContent = 517,
  kContainsNan = 518,
  kManifestKeyMetadata = 519,
  kManifestFirstRowId = 520,
};
}  // namespace id

std::string ManifestSchema(int format_version, const PartitionSpec& spec);
std::string ManifestListSchema(int format_version);

}  // namespace tarn::iceberg
