#include "tarn/table/properties.h"

#include <algorithm>
#include <vector>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/table/bookmark.h"

namespace tarn {
namespace {

using namespace property;

// The values that a key takes: one of `choices`, or else a whole number in a range.
struct Rule {
  std::string_view key;
  std::string_view athena_name;
  std::string_view choices;
  int64_t least = 1;
  int64_t most = INT64_MAX;
  int64_t athena_unit = 1;
};

constexpr std::string_view kFlags = "true|false";
constexpr std::string_view kModes = "merge-on-read|copy-on-write";
constexpr std::string_view kLevels = "serializable|snapshot";

constexpr Rule kRules[] = {
    {kTableType, kTableType, "iceberg|delta"},
    {kFormatVersion, "format_version", "", 1, 3},
    {kFileFormat, "format", "parquet"},
    {kCodec, "write_compression", "zstd|snappy|gzip|lz4|brotli|uncompressed|none"},
    {kCodecLevel, "compression_level", "", 1, 22},
    {kTargetFileSize, "write_target_data_file_size_bytes"},
    {kRowGroupBytes},
    {kDeltaEncodings, "", kFlags},
    {kDataFileThreshold},
    {kDeleteFileThreshold},
    {kMinSnapshots, "vacuum_min_snapshots_to_keep", "", 1, INT32_MAX},
    {kMaxSnapshotAge, "vacuum_max_snapshot_age_seconds", "", 1, INT64_MAX, 1000},
    {kPreviousVersions, "vacuum_max_metadata_files_to_keep", "", 1, INT32_MAX},
    {kDeleteAfterCommit, "", kFlags},
    {kGcEnabled, "", kFlags},
    {kCommitRetries, "", "", 0, INT32_MAX},
    {kMergeManifests, "", kFlags},
    {kMergeCount, "", "", 0, INT32_MAX},
    {kManifestSize},
    {"write.delete.mode", "", kModes},
    {"write.update.mode", "", kModes},
    {"write.merge.mode", "", kModes},
    {"write.delete.isolation-level", "", kLevels},
    {"write.update.isolation-level", "", kLevels},
    {"write.merge.isolation-level", "", kLevels},
    {kCompactionStrategy, "", "auto|binpack|sort|z-order"},
    {kTiering, "", "off|intelligent|managed"},
    {kTieringAcknowledged, "", kFlags},
    {kMaxRefAge},
};

constexpr std::string_view kDurations[] = {kInfrequentAfter, kArchiveAfter};
constexpr std::string_view kFreeText[] = {kCompactionColumns, kOwner, kSensitivity,
                                          kExtraLocations};

Error BadValue(std::string_view key, std::string_view value, std::string_view wanted) {
  return Invalid("table property '{}' cannot be '{}'", key, value).Hint("it takes {}", wanted);
}

const Rule* FindRule(std::string_view key) {
  const auto* found = std::ranges::find_if(kRules, [&](const Rule& rule) {
    return rule.key == key || (!key.empty() && EqualsIgnoreCase(rule.athena_name, key));
  });
  return found == std::end(kRules) ? nullptr : found;
}

std::string CheckedValue(const Rule& rule, std::string_view key, std::string_view value) {
  if (!rule.choices.empty()) {
    const auto choices = Split(rule.choices, '|');
    const std::string choice = Lower(value);
    if (!std::ranges::contains(choices, choice)) throw BadValue(key, value, Join(choices, ", "));
    return choice == "none" ? "uncompressed" : choice;
  }
  const int64_t unit = key == rule.key ? 1 : rule.athena_unit;
  const auto number = ParseNumber<int64_t>(value);
  if (!number || *number < rule.least || *number > rule.most / unit) {
    const std::string limit = rule.most < INT32_MAX ? fmt::format(" to {}", rule.most) : " up";
    throw BadValue(key, value, fmt::format("a whole number from {}{}", rule.least, limit));
  }
  return std::to_string(*number * unit);
}

void RefuseMisspelling(std::string_view key) {
  constexpr std::string_view kReserved[] = {"tarn.", "vacuum_", "optimize_", "write_"};
  if (std::ranges::none_of(kReserved, [&](auto prefix) { return key.starts_with(prefix); })) return;
  std::vector<std::string> known(std::begin(kFreeText), std::end(kFreeText));
  known.insert(known.end(), std::begin(kDurations), std::end(kDurations));
  if (std::ranges::contains(known, key)) return;
  for (const Rule& rule : kRules) {
    known.emplace_back(rule.key);
    if (!rule.athena_name.empty()) known.emplace_back(rule.athena_name);
  }
  throw Invalid("unknown table property '{}'", key).Hint("did you mean '{}'?", Nearest(key, known));
}

}  // namespace

std::string GetText(const Properties& properties, std::string_view key, std::string_view fallback) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string(fallback) : found->second;
}

int64_t GetNumber(const Properties& properties, std::string_view key, int64_t fallback) {
  const auto found = properties.find(key);
  if (found == properties.end()) return fallback;
  const auto number = ParseNumber<int64_t>(Trim(found->second));
  if (!number) throw BadValue(key, found->second, "a whole number");
  return *number;
}

bool GetFlag(const Properties& properties, std::string_view key, bool fallback) {
  return CheckedValue({key, "", kFlags}, key,
                      GetText(properties, key, fallback ? "true" : "false")) == "true";
}

int64_t TargetFileSize(const Properties& properties) {
  return std::clamp<int64_t>(GetNumber(properties, kTargetFileSize, 512 * kMiB), 1, 1024 * kGiB);
}

void TakeTableType(Properties& properties, std::string_view format) {
  if (const std::string type = GetText(properties, kTableType, format); type != format)
    throw Invalid("the table's format is {}, and cannot become {}", format, type)
        .Hint("copy it with CREATE TABLE ... USING {} AS SELECT", type);
  properties.erase(std::string(kTableType));
}

bool IsBookkeeping(std::string_view key) {
  return key.starts_with("tarn.kafka.") || key.starts_with(kProgressPrefix) ||
         key == kClusteringIds;
}

std::string StoredKey(std::string_view key) {
  const Rule* rule = FindRule(key);
  return std::string(rule != nullptr ? rule->key : key);
}

Properties NormalizeProperties(const Properties& typed) {
  Properties stored;
  for (const auto& [key, value] : typed) {
    if (const Rule* rule = FindRule(key)) {
      stored[std::string(rule->key)] = CheckedValue(*rule, key, value);
    } else if (key.starts_with(kBloomFilterPrefix)) {
      stored[key] = CheckedValue({key, "", kFlags}, key, value);
    } else {
      RefuseMisspelling(key);
      if (std::ranges::contains(kDurations, key) && !(ParseDuration(value) > 0)) {
        throw BadValue(key, value, "a duration such as 90s, 15m, 12h or 30d");
      }
      stored[key] = value;
    }
  }
  return stored;
}

}  // namespace tarn
