#include "tarn/delta/log_files.h"

#include <algorithm>

#include "tarn/base/text.h"
#include "tarn/storage/location.h"

namespace tarn::delta {

std::optional<int64_t> VersionOfFile(std::string_view location) {
  constexpr size_t kDigits = 20;
  std::string_view name = BaseName(location);
  if (name.starts_with('.')) name.remove_prefix(1);
  if (name.size() <= kDigits || name[kDigits] != '.' || !IsDigit(name[0])) return std::nullopt;
  return ParseNumber<int64_t>(name.substr(0, kDigits));
}

LogFiles::LogFiles(std::vector<ObjectInfo> listing) {
  // By version and number of parts.
  std::map<std::pair<int64_t, size_t>, std::vector<ObjectInfo>> divided;
  for (ObjectInfo& file : listing) {
    const std::string_view name = BaseName(file.location);
    const auto version = VersionOfFile(name);
    const std::string_view folder =
        std::string_view(file.location).substr(0, file.location.size() - name.size() - 1);
    if (!version || name.starts_with('.') || !folder.ends_with(kLogFolder)) continue;
    const std::vector<std::string> parts = Split(name, '.');
    if (parts.size() == 2 && parts[1] == "json") {
      commits.emplace(*version, std::move(file));
    } else if (parts[1] != "checkpoint" || (parts.back() != "parquet" && parts.back() != "json")) {
      continue;
    } else if (parts.size() == 5) {
      divided[{*version, ParseNumber<size_t>(parts[3]).value_or(0)}].push_back(std::move(file));
    } else {
      checkpoints.emplace(*version, std::vector{std::move(file)});
    }
  }
  for (auto& [key, files] : divided) {
    std::ranges::sort(files, {}, &ObjectInfo::location);
    if (files.size() == key.second) checkpoints.emplace(key.first, std::move(files));
  }
}

int64_t LogFiles::latest() const {
  return std::max(commits.empty() ? -1 : commits.rbegin()->first,
                  checkpoints.empty() ? -1 : checkpoints.rbegin()->first);
}

}  // namespace tarn::delta
