// What has happened: the audit trail, and the metrics that engines report. Lists are newest first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

struct RecordPage {
  int64_t before = INT64_MAX;  // An id.
  int64_t limit = 100;
};

struct MetricsReport {
  int64_t id = 0;
  int64_t time_ms = 0;
  std::string principal;
  std::string json;
};

class Records {
 public:
  explicit Records(const Actor& actor) : actor_(actor) {}

  // The entries on what the caller manages, or on one table, which they then must manage.
  std::vector<AuditEntry> AuditTrail(const std::optional<TableName>& table, RecordPage page) const;
  // A change whose request key starts with `prefix`.
  std::optional<AuditEntry> FindRequest(const std::string& prefix) const;
  // For a change to files alone, which no commit records.
  void Add(const std::string& action, const TableName& table, const std::string& detail) const;

  void AddReport(const FoundTable& table, const std::string& json) const;
  std::vector<MetricsReport> Reports(const FoundTable& table, RecordPage page) const;

  // The runs of optimizers are kept as long as reports.
  void ForgetOlderThan(int64_t audit_ms, int64_t reports_ms) const;

 private:
  const Actor& actor_;
};

}  // namespace tarn
