// Table properties: the keys that Tarn acts on, their defaults, and Athena's names for them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

using Properties = std::map<std::string, std::string, std::less<>>;

namespace property {
// Chooses the format of a new table, and is not stored.
inline constexpr std::string_view kTableType = "table_type";
inline constexpr std::string_view kFormatVersion = "format-version";
inline constexpr std::string_view kComment = "comment";
inline constexpr std::string_view kFileFormat = "write.format.default";
inline constexpr std::string_view kCodec = "write.parquet.compression-codec";
inline constexpr std::string_view kCodecLevel = "write.parquet.compression-level";
inline constexpr std::string_view kRowGroupBytes = "write.parquet.row-group-size-bytes";
inline constexpr std::string_view kBloomFilterPrefix = "write.parquet.bloom-filter-enabled.column.";
inline constexpr std::string_view kDeltaEncodings = "tarn.parquet.delta-encodings";
inline constexpr std::string_view kMetrics = "write.metadata.metrics.default";
inline constexpr std::string_view kMetricsPrefix = "write.metadata.metrics.column.";
inline constexpr std::string_view kTargetFileSize = "write.target-file-size-bytes";
inline constexpr std::string_view kDataPath = "write.data.path";
inline constexpr std::string_view kMetadataPath = "write.metadata.path";
inline constexpr std::string_view kExtraLocations = "tarn.extra-locations";
inline constexpr std::string_view kDataFileThreshold = "optimize_rewrite_data_file_threshold";
inline constexpr std::string_view kDeleteFileThreshold = "optimize_rewrite_delete_file_threshold";
inline constexpr std::string_view kPreviousVersions = "write.metadata.previous-versions-max";
inline constexpr std::string_view kDeleteAfterCommit = "write.metadata.delete-after-commit.enabled";
inline constexpr std::string_view kGcEnabled = "gc.enabled";
inline constexpr std::string_view kCommitRetries = "commit.retry.num-retries";
inline constexpr std::string_view kMergeManifests = "commit.manifest-merge.enabled";
inline constexpr std::string_view kMergeCount = "commit.manifest.min-count-to-merge";
inline constexpr std::string_view kManifestSize = "commit.manifest.target-size-bytes";
inline constexpr std::string_view kNameMapping = "schema.name-mapping.default";
inline constexpr std::string_view kMinSnapshots = "history.expire.min-snapshots-to-keep";
inline constexpr std::string_view kMaxSnapshotAge = "history.expire.max-snapshot-age-ms";
inline constexpr std::string_view kMaxRefAge = "history.expire.max-ref-age-ms";
inline constexpr std::string_view kCompactionStrategy = "tarn.compaction.strategy";
inline constexpr std::string_view kCompactionColumns = "tarn.compaction.columns";
inline constexpr std::string_view kClusteringIds = "tarn.clustering.field-ids";
inline constexpr std::string_view kDeltaCodec = "delta.parquet.compression.codec";
inline constexpr std::string_view kTiering = "tarn.tiering";
inline constexpr std::string_view kOwner = "tarn.owner";
inline constexpr std::string_view kSensitivity = "tarn.sensitivity";
inline constexpr std::string_view kDeadLetterTables = "tarn.kafka.dead-letter-tables";
inline constexpr std::string_view kKafkaKeys = "tarn.kafka.keys";
inline constexpr std::string_view kInfrequentAfter = "tarn.tiering.infrequent-after";
inline constexpr std::string_view kArchiveAfter = "tarn.tiering.archive-after";
inline constexpr std::string_view kTieringAcknowledged =
    "tarn.tiering.acknowledge-retrieval-charges";
}  // namespace property

// Each throws if the property is set to something that is not of its kind.
std::string GetText(const Properties& properties, std::string_view key, std::string_view fallback);
int64_t GetNumber(const Properties& properties, std::string_view key, int64_t fallback);
bool GetFlag(const Properties& properties, std::string_view key, bool fallback);

int64_t TargetFileSize(const Properties& properties);

// Takes `table_type` out, and throws unless it is unset or `format`.
void TakeTableType(Properties& properties, std::string_view format);

// Whether Tarn keeps the property for this one table, so that a copy of its definition omits it.
bool IsBookkeeping(std::string_view key);

// The key under which a property that a user names is stored.
std::string StoredKey(std::string_view key);

// Turns what a user typed into what is stored. Throws on a bad value, and on an unknown key that
// looks like one of Tarn's or Athena's.
Properties NormalizeProperties(const Properties& typed);

}  // namespace tarn
