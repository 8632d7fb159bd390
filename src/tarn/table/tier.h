// Storage tiers, and when a table's data files pass from one to the next.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "tarn/base/units.h"
#include "tarn/table/properties.h"

namespace tarn {

enum class Tier { kFrequent, kInfrequent, kArchive };
inline constexpr std::array kTiers = {Tier::kFrequent, Tier::kInfrequent, Tier::kArchive};

// Smaller files stay Frequent.
inline constexpr int64_t kSmallestTiered = 128 * kKiB;

// False for what is metadata by its name.
inline bool MayHaveTier(std::string_view path) {
  return !path.ends_with(".avro") && !path.ends_with(".json");
}

// "frequent", "infrequent" or "archive-instant".
std::string_view NameOf(Tier tier);
Tier ParseTier(std::string_view name);

// S3's storage classes by tier, and the one in which S3 itself moves objects.
inline constexpr std::array<std::string_view, 3> kStorageClasses = {"STANDARD", "STANDARD_IA",
                                                                    "GLACIER_IR"};
inline constexpr std::string_view kIntelligentClass = "INTELLIGENT_TIERING";

// Of one of S3's storage classes, or of an access tier as an inventory names it.
std::optional<Tier> TierOnS3(std::string_view name);

struct TierPolicy {
  enum Mode { kOff, kIntelligent, kManaged };

  // Never throws: another engine may have set anything, and the table must still load.
  static TierPolicy Of(const Properties& properties);

  std::string_view mode_name() const;
  // The tier of a file that has gone unread for so long.
  Tier After(int64_t unread_ms) const;
  // How often it is worth looking at tiers, and writing a read down.
  int64_t resolution_ms() const;

  Mode mode = kOff;
  std::array<int64_t, 3> onset_ms = {0, 30 * kDayMs, 90 * kDayMs};  // By tier.
};

// Throws if Tarn is to move the files of a table on S3 without the owner's acknowledgement.
void RequireTieringAcknowledged(const Properties& properties, bool is_on_s3);

}  // namespace tarn
