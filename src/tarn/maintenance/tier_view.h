// Which tier each data file is in. Finding out reads no file.
#pragma once

#include <span>
#include <unordered_map>

#include "tarn/catalog/catalog.h"
#include "tarn/table/tier.h"

namespace tarn {

struct FileTier {
  Tier tier = Tier::kFrequent;    // By how long it has gone unread.
  Tier placed = Tier::kFrequent;  // By its storage class or folder, which may lag behind.
  bool is_estimate = false;
  bool is_monitored = false;  // By Intelligent-Tiering.
  bool is_movable = false;    // By Tarn.
  int64_t last_used_ms = 0;
  // Set where a class charges for reading, and for leaving early.
  std::optional<int64_t> charged_since_ms;
};

// By recorded path. A file that is missing is Frequent.
using TierView = std::unordered_map<std::string, FileTier>;

// What is known about one file.
struct TierEvidence {
  ObjectInfo object;
  FileUse use;
  int64_t watched_since_ms = 0;
  std::optional<Tier> folder_tier;  // If it is a link into a tier folder.
  bool is_in_location = true;
};

FileTier JudgeTier(const TierEvidence& evidence, const TierPolicy& policy, int64_t now_ms);

// Lists the files' folders, and consults the access record.
TierView SurveyTiers(const Catalog& catalog, const Table& table, std::span<const FilePtr> files);

inline bool IsCold(const TierView& tiers, const DataFile& file) {
  const auto found = tiers.find(file.path);
  return found != tiers.end() && found->second.tier != Tier::kFrequent;
}

// The data files of the snapshots, each once.
std::vector<FilePtr> DataFilesOf(const Table& table, std::span<const SnapshotId> snapshots);

}  // namespace tarn
