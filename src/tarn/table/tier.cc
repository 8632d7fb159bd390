#include "tarn/table/tier.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

constexpr std::array<std::string_view, 3> kTierNames = {"frequent", "infrequent",
                                                        "archive-instant"};
constexpr std::array<std::string_view, 3> kModeNames = {"off", "intelligent", "managed"};

}  // namespace

std::string_view NameOf(Tier tier) { return kTierNames[std::to_underlying(tier)]; }

Tier ParseTier(std::string_view name) {
  for (const Tier tier : kTiers) {
    if (EqualsIgnoreCase(name, NameOf(tier))) return tier;
  }
  if (EqualsIgnoreCase(name, "archive")) return Tier::kArchive;
  throw Invalid("there is no tier \"{}\"", name)
      .Hint("the tiers are frequent, infrequent and archive-instant");
}

std::optional<Tier> TierOnS3(std::string_view name) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, name);
  };
  if (is({"STANDARD", "REDUCED_REDUNDANCY", "FREQUENT"})) return Tier::kFrequent;
  if (is({"STANDARD_IA", "ONEZONE_IA", "INFREQUENT"})) return Tier::kInfrequent;
  if (is({"GLACIER_IR", "GLACIER", "DEEP_ARCHIVE", "ARCHIVE_INSTANT_ACCESS", "ARCHIVE"}))
    return Tier::kArchive;
  return std::nullopt;
}

TierPolicy TierPolicy::Of(const Properties& properties) {
  TierPolicy policy;
  for (const Mode mode : {kIntelligent, kManaged}) {
    if (EqualsIgnoreCase(GetText(properties, property::kTiering, ""), kModeNames[mode]))
      policy.mode = mode;
  }
  auto& [frequent, infrequent, archive] = policy.onset_ms;
  archive = ParseDuration(GetText(properties, property::kArchiveAfter, "")).value_or(archive);
  infrequent =
      ParseDuration(GetText(properties, property::kInfrequentAfter, "")).value_or(infrequent);
  infrequent = std::min(infrequent, archive);
  return policy;
}

std::string_view TierPolicy::mode_name() const { return kModeNames[mode]; }

Tier TierPolicy::After(int64_t unread_ms) const {
  return unread_ms >= onset_ms[2]   ? Tier::kArchive
         : unread_ms >= onset_ms[1] ? Tier::kInfrequent
                                    : Tier::kFrequent;
}

int64_t TierPolicy::resolution_ms() const { return std::min(onset_ms[1] / 20, kHourMs); }

void RequireTieringAcknowledged(const Properties& properties, bool is_on_s3) {
  if (!is_on_s3 || TierPolicy::Of(properties).mode != TierPolicy::kManaged ||
      GetFlag(properties, property::kTieringAcknowledged, false))
    return;
  throw Invalid(
      "managed tiering on S3 needs an acknowledgement: Tarn does not see engines that read "
      "the bucket directly, and the colder classes charge for each read")
      .Hint("set '{}' to 'true' with it, or use intelligent tiering",
            property::kTieringAcknowledged);
}

}  // namespace tarn
