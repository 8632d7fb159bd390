#include "tarn/catalog/alert_store.h"

#include <algorithm>

#include "tarn/base/ids.h"

namespace tarn {

std::vector<Alert> AlertStore::All() const {
  std::vector<Alert> alerts;
  for (const Values& row : actor_.database().Run(
           "SELECT * FROM tarn_alerts ORDER BY since_ms, fault, resolved_ms DESC")) {
    const auto text = [&](size_t column) { return row[column].as<std::string>(); };
    const auto number = [&](size_t column) { return row[column].as<int64_t>(); };
    alerts.push_back({text(0), text(1),
                      Fault{text(2), number(3) != 0, text(4), TableName{text(5), text(6)}, text(7),
                            text(8), text(9)},
                      number(10), number(11), number(12), number(13) != 0, number(14), number(15)});
  }
  return alerts;
}

void AlertStore::Reconcile(const Faults& faults, int64_t patience_ms) const {
  Database& database = actor_.database();
  const auto open_keys = [&] {
    std::set<std::string> keys;
    for (const Values& row : database.Run("SELECT fault FROM tarn_alerts WHERE resolved_ms = 0"))
      keys.insert(row[0].as<std::string>());
    return keys;
  };
  if (std::ranges::equal(open_keys(), faults, {}, {}, &Faults::value_type::first)) return;
  database.Transact([&] {
    const int64_t now_ms = actor_.NowMs();
    const std::set<std::string> open = open_keys();
    for (const std::string& key : open) {
      if (faults.contains(key)) continue;
      // Nobody needs to hear the end of what they have not heard of.
      database.Run("DELETE FROM tarn_alerts WHERE fault = ? AND resolved_ms = 0 AND attempts = 0",
                   {key});
      database.Run(
          "UPDATE tarn_alerts SET resolved_ms = ?1, delivered = 0, attempts = 0, attempt_ms = ?1 "
          "WHERE fault = ?2 AND resolved_ms = 0",
          {now_ms, key});
    }
    for (const auto& [key, fault] : faults) {
      if (open.contains(key)) continue;
      database.Run(
          "INSERT INTO tarn_alerts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, 0, 0, 0, ?12)",
          {NewUuid(), key, fault.cause, int{fault.is_owners}, fault.owner, fault.table.space,
           fault.table.name, fault.pipeline, fault.topic, fault.summary, now_ms,
           now_ms + (fault.may_pass ? patience_ms : 0)});
    }
  });
}

bool AlertStore::Claim(const Alert& alert, int64_t retry_ms) const {
  const auto claimed = actor_.database().Write(
      "UPDATE tarn_alerts SET attempts = attempts + 1, attempt_ms = ? WHERE "
      "id = ? AND attempts = ? AND resolved_ms = ? RETURNING id",
      {retry_ms, alert.id, alert.attempts, alert.resolved_ms});
  return !claimed.empty();
}

void AlertStore::NoteDelivery(const Alert& alert) const {
  actor_.database().Write(
      alert.resolved_ms > 0
          ? "DELETE FROM tarn_alerts WHERE id = ?"
          : "UPDATE tarn_alerts SET delivered = 1 WHERE id = ? AND resolved_ms = 0",
      {alert.id});
}

}  // namespace tarn
