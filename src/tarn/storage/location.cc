#include "tarn/storage/location.h"

#include <filesystem>

namespace tarn {

bool IsRemote(std::string_view location) {
  const size_t colon = location.find("://");
  return colon != std::string_view::npos && location.find('/') > colon &&
         !location.starts_with("file:");
}

std::string Canonical(std::string_view location) {
  std::string result(location);
  if (!IsRemote(location)) {
    if (location.starts_with("file:")) {
      location.remove_prefix(location.starts_with("file://") ? 7 : 5);
    }
    result = std::filesystem::path(location).lexically_normal();
  }
  while (result.size() > 1 && result.back() == '/') result.pop_back();
  return result;
}

std::string Absolute(std::string_view location) {
  std::string canonical = Canonical(location);
  if (IsRemote(canonical) || canonical.empty()) return canonical;
  return Canonical(std::filesystem::absolute(canonical).string());
}

bool IsWithin(std::string_view location, std::string_view folder) {
  std::string prefix = Canonical(folder);
  if (!prefix.ends_with('/')) prefix += '/';
  return (Canonical(location) + "/").starts_with(prefix);
}

std::string ParentOf(std::string_view location) {
  const size_t slash = location.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(location.substr(0, slash == 0 ? 1 : slash));
}

std::string_view BaseName(std::string_view location) {
  return location.substr(location.rfind('/') + 1);
}

}  // namespace tarn
