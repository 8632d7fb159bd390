#include "tarn/iceberg/metadata_tables.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "tarn/iceberg/iceberg_table.h"
#include "tarn/table/listings.h"
#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

using namespace listing;

Listing Manifests(const TableMetadata& table, const std::vector<ManifestFile>& manifests) {
  const Type summary_type = Type::Struct(Columns({{"contains_null", kFlag},
                                                  {"contains_nan", kFlag},
                                                  {"lower_bound", kText},
                                                  {"upper_bound", kText}}));
  Listing listing{Columns({{"content", kInt},
                           {"path", kText},
                           {"length", kLong},
                           {"partition_spec_id", kInt},
                           {"added_snapshot_id", kLong},
                           {"added_data_files_count", kInt},
                           {"existing_data_files_count", kInt},
                           {"deleted_data_files_count", kInt},
                           {"added_delete_files_count", kInt},
                           {"existing_delete_files_count", kInt},
                           {"deleted_delete_files_count", kInt},
                           {"partition_summaries", Type::List(summary_type)}})};
  for (const ManifestFile& manifest : manifests) {
    Values row = {int{manifest.has_deletes}, manifest.path, manifest.length, manifest.spec_id,
                  manifest.added_by};
    for (const bool deletes : {false, true}) {
      for (const size_t status : {1, 0, 2})
        row.push_back(deletes == manifest.has_deletes ? Value::OrNull(manifest.files[status]) : 0);
    }
    Values summaries;
    for (const auto& [summary, field] :
         std::views::zip(manifest.partitions, table.Spec(manifest.spec_id).fields)) {
      const auto text = [&](const std::optional<std::string>& bound) {
        return bound ? Value(field.transform.Describe(field.source_type,
                                                      FromBytes(field.result_type(), *bound)))
                     : Value();
      };
      summaries.emplace_back(Values{summary.has_null, Value::OrNull(summary.has_nan),
                                    text(summary.lower), text(summary.upper)});
    }
    row.emplace_back(std::move(summaries));
    listing.rows.push_back(std::move(row));
  }
  return listing;
}

Listing SnapshotLog(const TableMetadata& table) {
  std::set<SnapshotId> ancestors;
  for (const Snapshot* ancestor : table.Ancestors(table.Head(kMainBranch)))
    ancestors.insert(ancestor->id);
  std::vector<Version> entries;
  for (const auto& [time, id] : table.snapshot_log) {
    const Snapshot* snapshot = table.FindSnapshot(id);
    entries.push_back({id, snapshot != nullptr ? snapshot->parent : std::nullopt, time});
  }
  return History(entries, ancestors);
}

Listing MetadataLog(const TableMetadata& table, const std::string& current_file) {
  Listing listing{Columns({{"timestamp", kTime},
                           {"file", kText},
                           {"latest_snapshot_id", kLong},
                           {"latest_schema_id", kInt},
                           {"latest_sequence_number", kLong}})};
  std::vector<MetadataLogEntry> log = table.metadata_log;
  log.push_back({table.last_updated_ms, current_file});
  for (const auto& [time, file] : log) {
    Values& row = listing.rows.emplace_back(Values{Micros(time), file, {}, {}, {}});
    const auto after =
        std::ranges::upper_bound(table.snapshot_log, time, {}, &SnapshotLogEntry::timestamp_ms);
    if (after == table.snapshot_log.begin()) continue;
    if (const Snapshot* latest = table.FindSnapshot(std::prev(after)->snapshot)) {
      row = {Micros(time), file, latest->id, Value::OrNull(latest->schema_id), latest->sequence};
    }
  }
  return listing;
}

}  // namespace

std::optional<Listing> MetadataTable(std::string_view what, const IcebergTable& of,
                                     const ReadPoint& point) {
  const TableMetadata& table = of.metadata();
  const Snapshot* snapshot = table.FindSnapshot(point.snapshot);
  ManifestReader& reader = of.home()->manifests;
  const auto manifests = [&] {
    return snapshot != nullptr ? reader.List(*snapshot) : std::vector<ManifestFile>();
  };
  const auto files = [&](bool data, bool deletes) {
    std::vector<FilePtr> live;
    for (const ManifestFile& manifest : manifests()) {
      if (!(manifest.has_deletes ? deletes : data)) continue;
      for (const Entries entries = reader.Read(manifest, table);
           const ManifestEntry& entry : *entries) {
        if (entry.is_live()) live.push_back(entry.file);
      }
    }
    return live;
  };
  if (what == "files") return Files(table.specs, files(true, true));
  if (what == "data_files") return Files(table.specs, files(true, false));
  if (what == "delete_files") return Files(table.specs, files(false, true));
  if (what == "partitions") return Partitions(table.specs, files(true, true), of.versions());
  if (what == "manifests") return Manifests(table, manifests());
  if (what == "snapshots")
    return Snapshots(of.versions(),
                     [&](SnapshotId id) { return table.FindSnapshot(id)->manifest_list; });
  if (what == "history") return SnapshotLog(table);
  if (what == "refs") return Refs(of.refs());
  if (what == "metadata_log_entries") return MetadataLog(table, of.base().file);
  if (what == "properties") return OfProperties(table.properties);
  return std::nullopt;
}

}  // namespace tarn::iceberg
