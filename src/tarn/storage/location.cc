#include "tarn/storage/location.h"

#include <algorithm>
#include <filesystem>

#include "tarn/base/error.h"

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
    // Normalising is slow, and each new table is held against all others.
    if (location.starts_with('/') && !location.contains("//") && !location.contains("/."))
      result = location;
    else
      result = std::filesystem::path(location).lexically_normal();
  } else if (location.starts_with("s3a://") || location.starts_with("s3n://")) {
    result.erase(2, 1);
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

bool IsSafelyWithin(std::string_view location, std::span<const std::string> folders) {
  return !location.contains('\0') && !location.contains("/../") && !location.ends_with("/..") &&
         std::ranges::any_of(folders,
                             [&](const std::string& folder) { return IsWithin(location, folder); });
}

void RequireWithin(std::string_view location, std::span<const std::string> folders) {
  if (IsSafelyWithin(location, folders)) return;
  throw Error(ErrorKind::kDenied, "{} lies outside the table's own locations", location)
      .Hint("an administrator can add its folder to the table property tarn.extra-locations");
}

std::string Relocate(const std::string& location, const std::string& recorded,
                     const std::string& actual) {
  // The copy may lie inside the folder that it was copied from.
  if (IsWithin(location, actual) && IsWithin(actual, recorded)) return location;
  if (!IsWithin(location, recorded)) return location;
  return actual + Canonical(location).substr(Canonical(recorded).size());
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
