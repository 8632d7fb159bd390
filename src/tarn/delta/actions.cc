#include "tarn/delta/actions.h"

#include <algorithm>

#include "tarn/base/text.h"
#include "tarn/storage/location.h"

namespace tarn::delta {
namespace {

bool IsAbsolute(std::string_view path) {
  const size_t end = path.find_first_of(":/");
  return path.starts_with('/') ||
         (end != std::string_view::npos && path.substr(end).starts_with(":/"));
}

}  // namespace

const std::string* FindEntry(const Entries& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &Entries::value_type::first);
  return found != entries.end() && found->second ? &*found->second : nullptr;
}

std::string LocationOf(std::string_view path, const std::string& location) {
  const std::string decoded =
      path.contains('%') ? PercentDecode(path, /*plus_is_space=*/false) : std::string(path);
  return IsAbsolute(path) ? Canonical(decoded) : location + "/" + decoded;
}

std::string FileAction::Key() const {
  std::string key = LocationOf(path, ".");
  if (!vector) return key;
  key.append(1, '\0').append(vector->storage).append(vector->place);
  return vector->offset ? key + "@" + std::to_string(*vector->offset) : key;
}

bool Actions::changes_data() const {
  return std::ranges::any_of(adds, &FileAction::changes_data) ||
         std::ranges::any_of(removes, &FileAction::changes_data);
}

}  // namespace tarn::delta
