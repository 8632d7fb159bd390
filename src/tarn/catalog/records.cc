#include "tarn/catalog/records.h"

#include <fmt/format.h>

namespace tarn {
namespace {

AuditEntry EntryOf(const Values& row) {
  const auto text = [&](size_t column) {
    return row[column].is_null() ? "" : row[column].as<std::string>();
  };
  return {row[0].as<int64_t>(),
          row[1].as<int64_t>(),
          text(2),
          text(3),
          TableName{text(4), text(5)},
          text(6),
          text(7)};
}

}  // namespace

std::vector<AuditEntry> Records::AuditTrail(const std::optional<TableName>& table,
                                            RecordPage page) const {
  if (table) actor_.caller.Require(Privilege::kManage, *table);
  const std::string query =
      fmt::format("SELECT * FROM tarn_audit WHERE {} id < ? ORDER BY id DESC LIMIT 500",
                  table ? actor_.database().IsNamed("namespace", "name") + " AND" : "");
  std::vector<AuditEntry> entries;
  while (true) {
    const auto rows = actor_.database().Run(
        query, table ? Values{table->space, table->name, page.before} : Values{page.before});
    if (rows.empty()) return entries;
    for (const Values& row : rows) {
      AuditEntry entry = EntryOf(row);
      page.before = entry.id;
      if (actor_.caller.Has(Privilege::kManage, entry.on)) entries.push_back(std::move(entry));
      if (std::ssize(entries) >= page.limit) return entries;
    }
  }
}

std::optional<AuditEntry> Records::FindRequest(const std::string& prefix) const {
  const auto rows = actor_.database().Run(
      "SELECT * FROM tarn_audit WHERE request_key >= ? AND request_key < ? LIMIT 1",
      {prefix, prefix + "~"});
  return rows.empty() ? std::nullopt : std::optional(EntryOf(rows[0]));
}

void Records::Add(const std::string& action, const TableName& table,
                  const std::string& detail) const {
  actor_.Do(actor_.Entry(action, table, detail), [] {});
}

void Records::AddReport(const FoundTable& table, const std::string& json) const {
  actor_.caller.RequireAny(table.pointer.name);
  actor_.database().Write(
      "INSERT INTO tarn_reports (table_uuid, time_ms, principal, report) VALUES (?, ?, ?, ?)",
      {table.stored.metadata->uuid, actor_.NowMs(), actor_.caller.name, json});
}

std::vector<MetricsReport> Records::Reports(const FoundTable& table, RecordPage page) const {
  actor_.caller.Require(Privilege::kSelect, table.pointer.name);
  std::vector<MetricsReport> reports;
  for (const Values& row :
       actor_.database().Run("SELECT id, time_ms, principal, report FROM tarn_reports WHERE "
                             "table_uuid = ? AND id < ? ORDER BY id DESC LIMIT ?",
                             {table.stored.metadata->uuid, page.before, page.limit})) {
    reports.push_back({row[0].as<int64_t>(), row[1].as<int64_t>(), row[2].as<std::string>(),
                       row[3].as<std::string>()});
  }
  return reports;
}

void Records::ForgetOlderThan(int64_t audit_ms, int64_t reports_ms) const {
  actor_.caller.RequireAdministrator("delete records");
  actor_.database().Transact([&] {
    actor_.database().Run("DELETE FROM tarn_audit WHERE time_ms < ?", {actor_.NowMs() - audit_ms});
    actor_.database().Run("DELETE FROM tarn_runs WHERE started_ms < ?",
                          {actor_.NowMs() - reports_ms});
    actor_.database().Run("DELETE FROM tarn_reports WHERE time_ms < ?",
                          {actor_.NowMs() - reports_ms});
  });
}

}  // namespace tarn
