#include "tarn/catalog/notes.h"

namespace tarn {

void Notes::Put(const std::string& name, const std::string& note, int64_t lifetime_ms) const {
  Database& database = actor_.database();
  if (!database.is_shared()) return;
  database.Transact([&] {
    database.Run("DELETE FROM tarn_notes WHERE name = ? OR expires_ms < ?", {name, actor_.NowMs()});
    database.Run("INSERT INTO tarn_notes VALUES (?, ?, ?)",
                 {name, note, actor_.NowMs() + lifetime_ms});
  });
}

void Notes::Erase(const std::string& name) const {
  if (actor_.database().is_shared())
    actor_.database().Run("DELETE FROM tarn_notes WHERE name = ?", {name});
}

std::optional<std::string> Notes::Find(const std::string& name) const {
  if (!actor_.database().is_shared()) return std::nullopt;
  const auto rows = actor_.database().Run(
      "SELECT note FROM tarn_notes WHERE name = ? AND expires_ms >= ?", {name, actor_.NowMs()});
  return rows.empty() ? std::nullopt : std::optional(rows[0][0].as<std::string>());
}

}  // namespace tarn
