// The files in a table's `_delta_log`, by what their names say.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tarn/storage/object_store.h"

namespace tarn::delta {

inline constexpr std::string_view kLogFolder = "/_delta_log";

// The version that a file of the log is named for, with checksum files like `.N.json.crc` included.
std::optional<int64_t> VersionOfFile(std::string_view location);

struct LogFiles {
  explicit LogFiles(std::vector<ObjectInfo> listing);

  // Negative if there is no commit and no checkpoint.
  int64_t latest() const;

  std::map<int64_t, ObjectInfo> commits;
  // Each is all the parts of a complete checkpoint. A version may have several.
  std::multimap<int64_t, std::vector<ObjectInfo>> checkpoints;
};

}  // namespace tarn::delta
