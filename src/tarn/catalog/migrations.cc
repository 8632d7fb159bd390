#include "tarn/catalog/migrations.h"

#include <span>
#include <string_view>
#include <vector>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

// Version n of the schema is what the first n of these leave. Released ones never change.
// They are written for SQLite, and postgres.cc has the words that it replaces.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it only allocates.
const std::vector<std::vector<std::string_view>> kMigrations = {
    {
        R"(CREATE TABLE IF NOT EXISTS iceberg_tables (
         catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL,
         table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000),
         previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
         PRIMARY KEY (catalog_name, table_namespace, table_name)))",
        R"(CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
         catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
         property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000),
         PRIMARY KEY (catalog_name, namespace, property_key)))",
        // By folder, since other engines rename tables without telling Tarn.
        R"(CREATE TABLE tarn_registrations (
         folder TEXT PRIMARY KEY, read_only INTEGER NOT NULL, recorded_location TEXT NOT NULL))",
        R"(CREATE TABLE tarn_dropped (
         id INTEGER PRIMARY KEY, table_namespace TEXT NOT NULL, table_name TEXT NOT NULL,
         metadata_location TEXT NOT NULL))",
        "CREATE TABLE tarn_schema (version INTEGER NOT NULL)",
        "INSERT INTO tarn_schema VALUES (0)",
    },
    {
        R"(CREATE INDEX tarn_names ON iceberg_tables (
         table_namespace COLLATE NOCASE, table_name COLLATE NOCASE))",
        "CREATE TABLE tarn_principals (name TEXT PRIMARY KEY, secret_hash TEXT)",
        "CREATE TABLE tarn_roles (name TEXT PRIMARY KEY)",
        R"(CREATE TABLE tarn_members (
         principal TEXT NOT NULL REFERENCES tarn_principals ON DELETE CASCADE,
         role TEXT NOT NULL REFERENCES tarn_roles ON DELETE CASCADE,
         PRIMARY KEY (principal, role)))",
        // An empty name stands for the namespace, and an empty namespace for the warehouse.
        R"(CREATE TABLE tarn_grants (
         role TEXT NOT NULL REFERENCES tarn_roles ON DELETE CASCADE, privilege TEXT NOT NULL,
         namespace TEXT NOT NULL COLLATE NOCASE, name TEXT NOT NULL COLLATE NOCASE,
         PRIMARY KEY (role, namespace, name, privilege)))",
        R"(CREATE TABLE tarn_tokens (
         hash TEXT PRIMARY KEY,
         principal TEXT NOT NULL REFERENCES tarn_principals ON DELETE CASCADE,
         expires_ms INTEGER NOT NULL))",
        R"(CREATE TABLE tarn_audit (
         id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, principal TEXT NOT NULL,
         action TEXT NOT NULL, namespace TEXT NOT NULL COLLATE NOCASE,
         name TEXT NOT NULL COLLATE NOCASE, detail TEXT NOT NULL, request_key TEXT))",
        "CREATE INDEX tarn_audit_objects ON tarn_audit (namespace, name)",
        "CREATE INDEX tarn_audit_keys ON tarn_audit (request_key) WHERE request_key IS NOT NULL",
        R"(CREATE TABLE tarn_reports (
         id INTEGER PRIMARY KEY AUTOINCREMENT, table_uuid TEXT NOT NULL, time_ms INTEGER NOT NULL,
         principal TEXT NOT NULL, report TEXT NOT NULL))",
        "CREATE INDEX tarn_reports_tables ON tarn_reports (table_uuid)",
    },
    {
        R"(CREATE TABLE tarn_optimizers (
             scope TEXT NOT NULL, type TEXT NOT NULL, field TEXT NOT NULL, value TEXT NOT NULL,
             PRIMARY KEY (scope, type, field)))",
        R"(CREATE TABLE tarn_runs (
             id INTEGER PRIMARY KEY AUTOINCREMENT, table_id TEXT NOT NULL, type TEXT NOT NULL,
             status TEXT NOT NULL, started_by TEXT NOT NULL, reason TEXT NOT NULL,
             started_ms INTEGER NOT NULL, finished_ms INTEGER, files_in INTEGER NOT NULL,
             bytes_in INTEGER NOT NULL, files_out INTEGER NOT NULL, bytes_out INTEGER NOT NULL,
             snapshots_expired INTEGER NOT NULL, error TEXT NOT NULL))",
        "CREATE INDEX tarn_runs_tables ON tarn_runs (table_id, type)",
        R"(CREATE TABLE tarn_file_uses (
             location TEXT PRIMARY KEY, read_ms INTEGER, seen_ms INTEGER, seen_tier TEXT)
             WITHOUT ROWID)",
        R"(CREATE TABLE tarn_tiered (
             location TEXT PRIMARY KEY, since_ms INTEGER NOT NULL, reads INTEGER NOT NULL))",
        "CREATE TABLE tarn_marks (location TEXT PRIMARY KEY, marked_ms INTEGER NOT NULL)",
        R"(CREATE TABLE tarn_tier_folders (
             folder TEXT PRIMARY KEY, tier TEXT NOT NULL, is_current INTEGER NOT NULL))",
    },
    {
        R"(CREATE TABLE tarn_clusters (
             name TEXT PRIMARY KEY, spec TEXT NOT NULL, consumer_group TEXT NOT NULL))",
        R"(CREATE TABLE tarn_pipelines (
             name TEXT PRIMARY KEY, cluster TEXT NOT NULL REFERENCES tarn_clusters,
             spec TEXT NOT NULL, lane TEXT NOT NULL, paused INTEGER NOT NULL,
             revision INTEGER NOT NULL))",
        R"(CREATE TABLE tarn_streams (
             pipeline TEXT NOT NULL REFERENCES tarn_pipelines ON DELETE CASCADE,
             topic TEXT NOT NULL, table_id TEXT NOT NULL, state TEXT NOT NULL, cause TEXT NOT NULL,
             error TEXT NOT NULL, error_ms INTEGER NOT NULL, PRIMARY KEY (pipeline, topic)))",
        "CREATE TABLE tarn_pipeline_edition (edition INTEGER NOT NULL)",
        "INSERT INTO tarn_pipeline_edition VALUES (0)",
    },
    {
        // Apart from iceberg_tables, which other engines read. The location is that of the log.
        R"(CREATE TABLE tarn_delta_tables (
             catalog_name TEXT NOT NULL DEFAULT 'tarn', table_namespace TEXT NOT NULL,
             table_name TEXT NOT NULL, metadata_location TEXT NOT NULL,
             revision INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (table_namespace, table_name)))",
        R"(CREATE INDEX tarn_delta_names ON tarn_delta_tables (
             table_namespace COLLATE NOCASE, table_name COLLATE NOCASE))",
    },
    {
        "CREATE TABLE tarn_templates (name TEXT PRIMARY KEY, spec TEXT NOT NULL)",
        R"(CREATE TABLE tarn_uploads (
             number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
             table_id TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL,
             principal TEXT NOT NULL, uploaded_ms INTEGER NOT NULL, status TEXT NOT NULL,
             error TEXT NOT NULL, line INTEGER, row_count INTEGER, snapshot INTEGER))",
        "CREATE INDEX tarn_uploads_tables ON tarn_uploads (table_id)",
        R"(CREATE TABLE tarn_upload_claims (
             table_id TEXT NOT NULL, token INTEGER NOT NULL, base INTEGER NOT NULL,
             upload TEXT NOT NULL REFERENCES tarn_uploads (id) ON DELETE CASCADE,
             row_count INTEGER NOT NULL, PRIMARY KEY (upload, token)))",
        R"(CREATE TABLE tarn_applied (
             kind TEXT NOT NULL, name TEXT NOT NULL, spec TEXT NOT NULL, PRIMARY KEY (kind, name)))",
        R"(CREATE TABLE tarn_sets (
             set_name TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
             created INTEGER NOT NULL, PRIMARY KEY (set_name, kind, name)))",
        R"(CREATE TABLE tarn_replicas (
             table_id TEXT NOT NULL, location TEXT NOT NULL, state TEXT NOT NULL,
             PRIMARY KEY (table_id, location)))",
        R"(CREATE TABLE tarn_alerts (
             id TEXT PRIMARY KEY, fault TEXT NOT NULL, cause TEXT NOT NULL,
             is_owners INTEGER NOT NULL, owner TEXT NOT NULL, namespace TEXT NOT NULL,
             table_name TEXT NOT NULL, pipeline TEXT NOT NULL, topic TEXT NOT NULL,
             summary TEXT NOT NULL, since_ms INTEGER NOT NULL, fires_ms INTEGER NOT NULL,
             resolved_ms INTEGER NOT NULL, delivered INTEGER NOT NULL, attempts INTEGER NOT NULL,
             attempt_ms INTEGER NOT NULL))",
    },
    {
        // Only PostgreSQL counts its transactions here.
        "CREATE TABLE tarn_generation (generation INTEGER NOT NULL)",
        "INSERT INTO tarn_generation VALUES (0)",
        R"(CREATE TABLE tarn_leases (
             name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_ms INTEGER NOT NULL))",
        R"(CREATE TABLE tarn_notes (
             name TEXT PRIMARY KEY, note TEXT NOT NULL, expires_ms INTEGER NOT NULL))",
        "CREATE INDEX tarn_notes_expiry ON tarn_notes (expires_ms)",
        "CREATE TABLE tarn_catalogs (name TEXT PRIMARY KEY, spec TEXT NOT NULL)",
        R"(CREATE TABLE tarn_deferred (
             location TEXT PRIMARY KEY, size INTEGER NOT NULL, since_ms INTEGER NOT NULL,
             table_id TEXT NOT NULL))",
        "CREATE INDEX tarn_deferred_tables ON tarn_deferred (table_id)",
        "CREATE TABLE tarn_warehouse (location TEXT NOT NULL)",
    },
};

}  // namespace

void Migrate(Database& database) {
  const auto version = [&]() -> int64_t {
    if (!database.HasTable("tarn_schema")) return 0;
    const int64_t stored = database.Run("SELECT version FROM tarn_schema").at(0)[0].as<int64_t>();
    if (stored == kMovedVersion) {
      throw Invalid("the catalog {} has been moved to {}", database.name(),
                    database.Run("SELECT target FROM tarn_moved").at(0)[0].as<std::string>())
          .Hint("give that with --catalog or TARN_CATALOG");
    }
    if (stored < 0 || stored > std::ssize(kMigrations)) {
      throw Unsupported("the catalog {} has schema version {}, which is newer than this Tarn",
                        database.name(), stored)
          .Hint("upgrade Tarn");
    }
    return stored;
  };
  if (version() == std::ssize(kMigrations)) return;
  database.Transact([&] {
    for (const auto& migration : std::span(kMigrations).subspan(version())) {
      for (const std::string_view statement : migration) database.Define(statement);
    }
    // Another engine may have made the catalog with schema V0, which has no views.
    if (!database.HasColumn("iceberg_tables", "iceberg_type"))
      database.Define("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)");
    database.Run("UPDATE tarn_schema SET version = ?", {std::ssize(kMigrations)});
  });
}

std::vector<std::string> CatalogTables() {
  std::vector<std::string> tables;
  for (const auto& migration : kMigrations) {
    for (const std::string_view statement : migration) {
      if (statement.starts_with("CREATE TABLE"))
        tables.push_back(Split(statement.substr(0, statement.find(" (")), ' ').back());
    }
  }
  return tables;
}

}  // namespace tarn
