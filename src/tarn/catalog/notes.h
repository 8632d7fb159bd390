// What one server leaves for the others that share its database, for a while. Where the database is
// not shared, nothing is kept.
#pragma once

#include <optional>

#include "tarn/catalog/actor.h"

namespace tarn {

class Notes {
 public:
  explicit Notes(const Actor& actor) : actor_(actor) {}

  void Put(const std::string& name, const std::string& note, int64_t lifetime_ms) const;
  void Erase(const std::string& name) const;
  std::optional<std::string> Find(const std::string& name) const;

 private:
  const Actor& actor_;
};

}  // namespace tarn
