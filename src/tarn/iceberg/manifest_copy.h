// Manifests and manifest lists with other paths. All other fields keep their bytes, so this serves
// every format version and writer.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace tarn::iceberg {

using PathMap = std::function<std::string(const std::string&)>;

// What is different about a file that had to be written again, because it holds paths.
struct RewrittenFile {
  int64_t size = 0;
  // The least and the greatest path in a file of position deletes.
  std::optional<std::pair<std::string, std::string>> targets;
};

// `rewritten` takes the number of an entry.
std::string MovedManifest(std::string_view bytes, const PathMap& move,
                          const std::function<std::optional<RewrittenFile>(size_t)>& rewritten);

// `length_of` takes the number of a manifest.
std::string MovedManifestList(std::string_view bytes, const PathMap& move,
                              const std::function<int64_t(size_t)>& length_of);

}  // namespace tarn::iceberg
