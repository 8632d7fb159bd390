// One change, as the audit trail has it.
#pragma once

#include <string>

#include "tarn/catalog/sqlite.h"
#include "tarn/table/access.h"

namespace tarn {

struct AuditEntry {
  int64_t id = 0;
  int64_t time_ms = 0;
  std::string principal;
  std::string action;
  Securable on;
  std::string detail;
  std::string request_key;
};

// Call it in the transaction that makes the change, so that neither exists without the other.
inline void Audit(Sqlite& database, const AuditEntry& entry) {
  database.Run("INSERT INTO tarn_audit VALUES (NULL, ?, ?, ?, ?, ?, ?, nullif(?, ''))",
               {entry.time_ms, entry.principal, entry.action, entry.on.space, entry.on.name,
                entry.detail, entry.request_key});
}

}  // namespace tarn
