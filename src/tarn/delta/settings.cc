#include "tarn/delta/settings.h"

#include <algorithm>
#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/delta/protocol.h"

namespace tarn::delta {
namespace {

using namespace setting;

constexpr std::pair<std::string_view, const char*> kSwitches[] = {
    {kAppendOnly, "appendOnly"},
    {kChangeFeed, "changeDataFeed"},
    {kDeletionVectors, "deletionVectors"},
    {kIcebergCompat, "icebergCompatV2"},
    {kTimestamps, "inCommitTimestamp"},
    {kTypeWidening, "typeWidening"},
    {"delta.enableIcebergCompatV1", "icebergCompatV1"},
    {"delta.enableIcebergCompatV3", "icebergCompatV3"},
    {"delta.enableRowTracking", "rowTracking"},
    {"delta.enableVariantShredding", "variantShredding"},
};

constexpr std::string_view kCheckpointPolicy = "delta.checkpointPolicy";
constexpr std::string_view kOtherKeys[] = {kCheckpointInterval,
                                           kCheckpointJson,
                                           kCheckpointPolicy,
                                           kCheckpointStruct,
                                           kFileRetention,
                                           kIndexedColumns,
                                           kLogCleanup,
                                           kLogRetention,
                                           kMappingMode,
                                           kMaxColumnId,
                                           kPrefixLength,
                                           kReaderVersion,
                                           kViews,
                                           kWriterVersion,
                                           property::kDeltaCodec};

// Such as `interval 1 week 2 days`.
std::optional<int64_t> ParseInterval(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"nanosecond", 1e-6}, {"microsecond", 1e-3}, {"millisecond", 1}, {"second", 1000},
      {"minute", 60'000},   {"hour", kHourMs},     {"day", kDayMs},    {"week", 7 * kDayMs}};
  std::vector<std::string> words = Split(Lower(text), ' ');
  std::erase(words, "");
  std::erase(words, "interval");
  if (words.empty() || words.size() % 2 != 0) return std::nullopt;
  double ms = 0;
  for (size_t i = 0; i < words.size(); i += 2) {
    const auto count = ParseNumber<double>(words[i]);
    if (words[i + 1].ends_with('s')) words[i + 1].pop_back();
    const auto* unit =
        std::ranges::find_if(kUnits, [&](const auto& each) { return each.first == words[i + 1]; });
    if (!(count >= 0) || unit == std::end(kUnits)) return std::nullopt;
    ms += *count * unit->second;
  }
  return Scaled(ms);
}

int64_t IntervalMs(const Properties& configuration, std::string_view key,
                   std::string_view fallback) {
  const std::string text = GetText(configuration, key, fallback);
  if (const auto ms = ParseInterval(text)) return *ms;
  throw Invalid("table property '{}' cannot be '{}'", key, text)
      .Hint("it takes a time such as 'interval 7 days'");
}

void RequireChoice(std::string_view key, std::string_view value, std::string_view choices) {
  if (!std::ranges::contains(Split(choices, '|'), Lower(Trim(value))))
    throw Invalid("table property '{}' cannot be '{}'", key, value)
        .Hint("it takes {}", Join(Split(choices, '|'), ", "));
}

}  // namespace

bool IsOn(const Properties& configuration, std::string_view key) {
  return EqualsIgnoreCase(GetText(configuration, key, ""), "true");
}

bool IsActive(const Properties& configuration, const Protocol& protocol, std::string_view key) {
  const auto* found =
      std::ranges::find_if(kSwitches, [&](const auto& each) { return each.first == key; });
  return IsOn(configuration, key) && HasFeature(protocol, found->second);
}

bool HasView(const Properties& configuration, std::string_view format) {
  return Lower(GetText(configuration, kViews, "")).contains(format);
}

int64_t FileRetentionMs(const Properties& configuration) {
  return IntervalMs(configuration, kFileRetention, "7 days");
}

int64_t LogRetentionMs(const Properties& configuration) {
  return IntervalMs(configuration, kLogRetention, "30 days");
}

std::string SpelledKey(const std::string& key) {
  for (const auto& [known, feature] : kSwitches) {
    if (EqualsIgnoreCase(key, known)) return std::string(known);
  }
  for (const std::string_view known : kOtherKeys) {
    if (EqualsIgnoreCase(key, known)) return std::string(known);
  }
  return key;
}

void Honour(const Properties& configuration, Protocol& protocol) {
  FileRetentionMs(configuration);
  LogRetentionMs(configuration);
  GetNumber(configuration, kIndexedColumns, 0);
  for (const std::string_view key : {kCheckpointJson, kCheckpointStruct, kLogCleanup})
    GetFlag(configuration, key, false);
  for (const std::string_view key : {kCheckpointInterval, kPrefixLength}) {
    if (GetNumber(configuration, key, 1) < 1)
      throw Invalid("table property '{}' must be at least 1", key);
  }
  const std::string mode = GetText(configuration, kMappingMode, "none");
  RequireChoice(kMappingMode, mode, "none|name|id");
  const std::string policy = GetText(configuration, kCheckpointPolicy, "classic");
  RequireChoice(kCheckpointPolicy, policy, "classic|v2");
  for (const std::string& format : Split(GetText(configuration, kViews, ""), ',')) {
    if (!format.empty()) RequireChoice(kViews, format, "iceberg|hudi");
  }

  // Features with lists come first, so that no others come along with a protocol version.
  for (const auto& [key, feature] : kSwitches | std::views::reverse) {
    if (GetFlag(configuration, key, false)) AddFeature(protocol, feature);
  }
  if (EqualsIgnoreCase(policy, "v2")) AddFeature(protocol, "v2Checkpoint");
  if (const auto first = configuration.lower_bound(kConstraintPrefix);
      first != configuration.end() && first->first.starts_with(kConstraintPrefix))
    AddFeature(protocol, "checkConstraints");
  if (!EqualsIgnoreCase(mode, "none")) AddFeature(protocol, "columnMapping");
}

}  // namespace tarn::delta
