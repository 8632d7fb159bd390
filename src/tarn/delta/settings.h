// The `delta.*` properties that Tarn acts on.
#pragma once

#include <cstdint>

#include "tarn/delta/actions.h"

namespace tarn::delta {

inline constexpr std::string_view kFormat = "delta";

namespace setting {
inline constexpr std::string_view kAppendOnly = "delta.appendOnly";
inline constexpr std::string_view kChangeFeed = "delta.enableChangeDataFeed";
inline constexpr std::string_view kCheckpointInterval = "delta.checkpointInterval";
inline constexpr std::string_view kCheckpointJson = "delta.checkpoint.writeStatsAsJson";
inline constexpr std::string_view kCheckpointStruct = "delta.checkpoint.writeStatsAsStruct";
inline constexpr std::string_view kConstraintPrefix = "delta.constraints.";
inline constexpr std::string_view kDeletionVectors = "delta.enableDeletionVectors";
inline constexpr std::string_view kFeaturePrefix = "delta.feature.";
inline constexpr std::string_view kFileRetention = "delta.deletedFileRetentionDuration";
inline constexpr std::string_view kIcebergCompat = "delta.enableIcebergCompatV2";
inline constexpr std::string_view kIndexedColumns = "delta.dataSkippingNumIndexedCols";
inline constexpr std::string_view kLogCleanup = "delta.enableExpiredLogCleanup";
inline constexpr std::string_view kLogRetention = "delta.logRetentionDuration";
inline constexpr std::string_view kMappingMode = "delta.columnMapping.mode";
inline constexpr std::string_view kMaxColumnId = "delta.columnMapping.maxColumnId";
inline constexpr std::string_view kPrefixLength = "delta.dataSkippingStringPrefixLength";
inline constexpr std::string_view kReaderVersion = "delta.minReaderVersion";
inline constexpr std::string_view kTimestamps = "delta.enableInCommitTimestamps";
inline constexpr std::string_view kTimestampsSinceMs = "delta.inCommitTimestampEnablementTimestamp";
inline constexpr std::string_view kTimestampsSinceVersion =
    "delta.inCommitTimestampEnablementVersion";
inline constexpr std::string_view kTypeWidening = "delta.enableTypeWidening";
inline constexpr std::string_view kViews = "delta.universalFormat.enabledFormats";
inline constexpr std::string_view kWriterVersion = "delta.minWriterVersion";
}  // namespace setting

// Never throws, since another engine may have set anything and the table must still load.
bool IsOn(const Properties& configuration, std::string_view key);
bool HasView(const Properties& configuration, std::string_view format);

// Each throws if its property is no interval.
int64_t FileRetentionMs(const Properties& configuration);
int64_t LogRetentionMs(const Properties& configuration);

// Delta takes its keys in any letter case.
std::string SpelledKey(const std::string& key);

// Throws on a value that Tarn cannot act on, and adds the features that the others ask for.
void Honour(const Properties& configuration, Protocol& protocol);

// Whether a feature is there, and its property turns it on.
bool IsActive(const Properties& configuration, const Protocol& protocol, std::string_view key);

}  // namespace tarn::delta
