// One change, as the audit trail has it.
#pragma once

#include <string>

#include "tarn/base/error.h"
#include "tarn/catalog/database.h"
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
// Throws kConflict if another server has made it for the same request.
inline void Audit(Database& database, const AuditEntry& entry) {
  if (!entry.request_key.empty() &&
      !database
           .Run("SELECT 1 FROM tarn_audit WHERE request_key = ? AND action = ? AND namespace = ? "
                "AND name = ?",
                {entry.request_key, entry.action, entry.on.space, entry.on.name})
           .empty())
    throw Conflict("a request with this Idempotency-Key has made the change already");
  database.Run(
      "INSERT INTO tarn_audit (time_ms, principal, action, namespace, name, detail, request_key) "
      "VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''))",
      {entry.time_ms, entry.principal, entry.action, entry.on.space, entry.on.name, entry.detail,
       entry.request_key});
}

}  // namespace tarn
