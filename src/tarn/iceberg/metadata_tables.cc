#include "tarn/iceberg/metadata_tables.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

const Type kInt{TypeId::kInt};
const Type kLong{TypeId::kLong};
const Type kText{TypeId::kString};
const Type kBytes{TypeId::kBinary};
const Type kFlag{TypeId::kBoolean};
const Type kTime{TypeId::kTimestampTz};

std::vector<Field> Columns(std::initializer_list<std::pair<const char*, Type>> columns) {
  std::vector<Field> fields;
  for (const auto& [name, type] : columns) fields.push_back({.name = name, .type = type});
  return fields;
}

Value Micros(int64_t ms) { return ms * 1000; }

template <typename T>
Value ListOrNull(const std::vector<T>& items) {
  return items.empty() ? Value() : Value(Values(items.begin(), items.end()));
}

template <typename Member>
Value StatsMap(const DataFile& file, Member member) {
  Values map;
  for (const ColumnStats& stats : file.stats) {
    if (stats.*member) map.insert(map.end(), {stats.field, *(stats.*member)});
  }
  return map;
}

// The partition fields of all specs as one struct, which an unpartitioned table leaves out.
class PartitionColumn {
 public:
  explicit PartitionColumn(const TableMetadata& table) : table_(table) {
    for (const auto& [id, spec] : table.specs) {
      for (const PartitionField& field : spec.fields)
        fields_[field.id] = {field.id, field.name, field.result_type()};
    }
  }

  Value Of(const DataFile& file) const {
    const auto& own = table_.Spec(file.spec_id).fields;
    Values values;
    for (const auto& [id, field] : fields_) {
      const size_t at = std::ranges::find(own, id, &PartitionField::id) - own.begin();
      values.push_back(at < own.size() ? file.partition[at] : Value());
    }
    return values;
  }

  // Gives the column `partition` its type, or removes it.
  Listing Finish(Listing listing) const {
    const auto column = std::ranges::find(listing.columns, "partition", &Field::name);
    column->type = Type::Struct({});
    for (auto [id, field] : fields_) {
      if (FindByName(column->type.fields, field.name) != nullptr)
        field.name += fmt::format("_{}", id);
      column->type.fields.push_back(std::move(field));
    }
    if (!fields_.empty()) return listing;
    for (Values& row : listing.rows) row.erase(row.begin() + (column - listing.columns.begin()));
    listing.columns.erase(column);
    return listing;
  }

 private:
  const TableMetadata& table_;
  std::map<FieldId, Field> fields_;
};

Listing Files(const TableMetadata& table, const std::vector<FilePtr>& files) {
  const Type counts = Type::Map(kInt, kLong);
  const Type bounds = Type::Map(kInt, kBytes);
  Listing listing{Columns({{"content", kInt},
                           {"file_path", kText},
                           {"file_format", kText},
                           {"spec_id", kInt},
                           {"partition", {}},
                           {"record_count", kLong},
                           {"file_size_in_bytes", kLong},
                           {"column_sizes", counts},
                           {"value_counts", counts},
                           {"null_value_counts", counts},
                           {"nan_value_counts", counts},
                           {"lower_bounds", bounds},
                           {"upper_bounds", bounds},
                           {"key_metadata", kBytes},
                           {"split_offsets", Type::List(kLong)},
                           {"equality_ids", Type::List(kInt)},
                           {"sort_order_id", kInt},
                           {"first_row_id", kLong},
                           {"referenced_data_file", kText},
                           {"content_offset", kLong},
                           {"content_size_in_bytes", kLong}})};
  const PartitionColumn partition(table);
  for (const FilePtr& pointer : files) {
    const DataFile& file = *pointer;
    listing.rows.push_back({static_cast<int>(file.content),
                            file.path,
                            file.format,
                            file.spec_id,
                            partition.Of(file),
                            file.rows,
                            file.size,
                            StatsMap(file, &ColumnStats::size),
                            StatsMap(file, &ColumnStats::values),
                            StatsMap(file, &ColumnStats::nulls),
                            StatsMap(file, &ColumnStats::nans),
                            StatsMap(file, &ColumnStats::lower),
                            StatsMap(file, &ColumnStats::upper),
                            Value::OrNull(file.key_metadata),
                            ListOrNull(file.split_offsets),
                            ListOrNull(file.equality_ids),
                            Value::OrNull(file.sort_order_id),
                            Value::OrNull(file.first_row_id),
                            Value::OrNull(file.referenced_file),
                            Value::OrNull(file.content_offset),
                            Value::OrNull(file.content_size)});
  }
  return partition.Finish(std::move(listing));
}

Listing Partitions(const TableMetadata& table, const std::vector<FilePtr>& files) {
  struct Totals {
    const DataFile* newest = nullptr;
    int64_t bytes = 0;
    std::array<int64_t, 3> rows{};  // By Content.
    std::array<int64_t, 3> files{};
  };
  std::map<std::string, Totals> partitions;
  for (const FilePtr& file : files) {
    Totals& totals = partitions[file->PartitionKey()];
    if (totals.newest == nullptr || file->file_sequence > totals.newest->file_sequence)
      totals.newest = file.get();
    if (file->content == Content::kData) totals.bytes += file->size;
    totals.rows[static_cast<size_t>(file->content)] += file->rows;
    ++totals.files[static_cast<size_t>(file->content)];
  }
  Listing listing{Columns({{"partition", {}},
                           {"spec_id", kInt},
                           {"record_count", kLong},
                           {"file_count", kInt},
                           {"total_data_file_size_in_bytes", kLong},
                           {"position_delete_record_count", kLong},
                           {"position_delete_file_count", kInt},
                           {"equality_delete_record_count", kLong},
                           {"equality_delete_file_count", kInt},
                           {"last_updated_at", kTime},
                           {"last_updated_snapshot_id", kLong}})};
  const PartitionColumn partition(table);
  for (const auto& [key, totals] : partitions) {
    const Snapshot* last = table.FindSnapshot(totals.newest->added_by);
    listing.rows.push_back({partition.Of(*totals.newest), totals.newest->spec_id, totals.rows[0],
                            totals.files[0], totals.bytes, totals.rows[1], totals.files[1],
                            totals.rows[2], totals.files[2],
                            last != nullptr ? Micros(last->timestamp_ms) : Value(),
                            last != nullptr ? Value(last->id) : Value()});
  }
  return partition.Finish(std::move(listing));
}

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

Listing Snapshots(const TableMetadata& table) {
  Listing listing{Columns({{"committed_at", kTime},
                           {"snapshot_id", kLong},
                           {"parent_id", kLong},
                           {"operation", kText},
                           {"manifest_list", kText},
                           {"summary", Type::Map(kText, kText)}})};
  for (const auto& snapshot : table.snapshots) {
    Values summary;
    for (const auto& [key, value] : snapshot->summary) {
      if (key != "operation") summary.insert(summary.end(), {key, value});
    }
    listing.rows.push_back({Micros(snapshot->timestamp_ms), snapshot->id,
                            Value::OrNull(snapshot->parent), snapshot->operation(),
                            snapshot->manifest_list, std::move(summary)});
  }
  return listing;
}

Listing History(const TableMetadata& table) {
  Listing listing{Columns({{"made_current_at", kTime},
                           {"snapshot_id", kLong},
                           {"parent_id", kLong},
                           {"is_current_ancestor", kFlag}})};
  std::set<SnapshotId> ancestors;
  for (const Snapshot* ancestor : table.Ancestors(table.Head(kMainBranch)))
    ancestors.insert(ancestor->id);
  for (const auto& [time, id] : table.snapshot_log) {
    const Snapshot* snapshot = table.FindSnapshot(id);
    listing.rows.push_back({Micros(time), id,
                            snapshot != nullptr ? Value::OrNull(snapshot->parent) : Value(),
                            ancestors.contains(id)});
  }
  return listing;
}

Listing Refs(const TableMetadata& table) {
  Listing listing{Columns({{"name", kText},
                           {"type", kText},
                           {"snapshot_id", kLong},
                           {"max_reference_age_in_ms", kLong},
                           {"min_snapshots_to_keep", kInt},
                           {"max_snapshot_age_in_ms", kLong}})};
  for (const auto& [name, ref] : table.refs) {
    listing.rows.push_back({name, ref.is_branch ? "BRANCH" : "TAG", ref.snapshot,
                            Value::OrNull(ref.max_ref_age_ms), Value::OrNull(ref.min_snapshots),
                            Value::OrNull(ref.max_snapshot_age_ms)});
  }
  return listing;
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

std::optional<Listing> MetadataTable(std::string_view what, const TableMetadata& table,
                                     const std::string& metadata_file, const Snapshot* snapshot,
                                     ManifestReader& reader) {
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
  if (what == "files") return Files(table, files(true, true));
  if (what == "data_files") return Files(table, files(true, false));
  if (what == "delete_files") return Files(table, files(false, true));
  if (what == "partitions") return Partitions(table, files(true, true));
  if (what == "manifests") return Manifests(table, manifests());
  if (what == "snapshots") return Snapshots(table);
  if (what == "history") return History(table);
  if (what == "refs") return Refs(table);
  if (what == "metadata_log_entries") return MetadataLog(table, metadata_file);
  if (what != "properties") return std::nullopt;
  Listing listing{Columns({{"key", kText}, {"value", kText}})};
  for (const auto& [key, value] : table.properties) listing.rows.push_back({key, value});
  return listing;
}

}  // namespace tarn::iceberg
