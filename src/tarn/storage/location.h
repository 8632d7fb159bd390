// Locations as text. Nothing here decodes percent signs: a stored path is used as it is.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tarn {

// One spelling for comparisons: `file:/a/`, `file:///a` and `/b/../a` all give `/a`, and `s3a://b`
// gives `s3://b`.
std::string Canonical(std::string_view location);

// Resolves what a user typed against the working directory.
std::string Absolute(std::string_view location);

// True for `folder` itself too.
bool IsWithin(std::string_view location, std::string_view folder);

// For a location that somebody else chose. One with `..` is in no folder, since stores and proxies
// differ on what that means.
bool IsSafelyWithin(std::string_view location, std::span<const std::string> folders);
// Throws kDenied unless it is safely within a table's `folders`.
void RequireWithin(std::string_view location, std::span<const std::string> folders);

// Where a location is now, if all under `recorded` has been copied to `actual`.
std::string Relocate(const std::string& location, const std::string& recorded,
                     const std::string& actual);

// Whether the location starts with a scheme other than `file:`.
bool IsRemote(std::string_view location);

std::string ParentOf(std::string_view location);
std::string_view BaseName(std::string_view location);

}  // namespace tarn
