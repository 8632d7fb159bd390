#include "tarn/table/listings.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace tarn::listing {

std::vector<Field> Columns(std::initializer_list<std::pair<const char*, Type>> columns) {
  std::vector<Field> fields;
  for (const auto& [name, type] : columns) fields.push_back({.name = name, .type = type});
  return fields;
}

namespace {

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
  explicit PartitionColumn(const PartitionSpecs& specs) : specs_(specs) {
    for (const auto& [id, spec] : specs) {
      for (const PartitionField& field : spec.fields)
        fields_[field.id] = {field.id, field.name, field.result_type()};
    }
  }

  Value Of(const DataFile& file) const {
    const auto& own = specs_.at(file.spec_id).fields;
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
  const PartitionSpecs& specs_;
  std::map<FieldId, Field> fields_;
};

}  // namespace

Listing Files(const PartitionSpecs& specs, std::span<const FilePtr> files) {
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
  const PartitionColumn partition(specs);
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

Listing Partitions(const PartitionSpecs& specs, std::span<const FilePtr> files,
                   std::span<const Version> versions) {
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
  const PartitionColumn partition(specs);
  for (const auto& [key, totals] : partitions) {
    const auto last = std::ranges::find(versions, totals.newest->added_by, &Version::id);
    listing.rows.push_back({partition.Of(*totals.newest), totals.newest->spec_id, totals.rows[0],
                            totals.files[0], totals.bytes, totals.rows[1], totals.files[1],
                            totals.rows[2], totals.files[2],
                            last != versions.end() ? Micros(last->timestamp_ms) : Value(),
                            last != versions.end() ? Value(last->id) : Value()});
  }
  return partition.Finish(std::move(listing));
}

Listing Snapshots(std::span<const Version> versions,
                  const std::function<Value(SnapshotId)>& manifest_list) {
  Listing listing{Columns({{"committed_at", kTime},
                           {"snapshot_id", kLong},
                           {"parent_id", kLong},
                           {"operation", kText},
                           {"manifest_list", kText},
                           {"summary", Type::Map(kText, kText)}})};
  for (const Version& version : versions) {
    Values summary;
    for (const auto& [key, value] : version.summary) summary.insert(summary.end(), {key, value});
    listing.rows.push_back({Micros(version.timestamp_ms), version.id, Value::OrNull(version.parent),
                            version.operation, manifest_list(version.id), std::move(summary)});
  }
  return listing;
}

Listing History(std::span<const Version> entries, const std::set<SnapshotId>& ancestors) {
  Listing listing{Columns({{"made_current_at", kTime},
                           {"snapshot_id", kLong},
                           {"parent_id", kLong},
                           {"is_current_ancestor", kFlag}})};
  for (const Version& entry : entries) {
    listing.rows.push_back({Micros(entry.timestamp_ms), entry.id, Value::OrNull(entry.parent),
                            ancestors.contains(entry.id)});
  }
  return listing;
}

Listing Refs(const std::map<std::string, Ref>& refs) {
  Listing listing{Columns({{"name", kText},
                           {"type", kText},
                           {"snapshot_id", kLong},
                           {"max_reference_age_in_ms", kLong},
                           {"min_snapshots_to_keep", kInt},
                           {"max_snapshot_age_in_ms", kLong}})};
  for (const auto& [name, ref] : refs) {
    listing.rows.push_back({name, ref.is_branch ? "BRANCH" : "TAG", ref.snapshot,
                            Value::OrNull(ref.max_ref_age_ms), Value::OrNull(ref.min_snapshots),
                            Value::OrNull(ref.max_snapshot_age_ms)});
  }
  return listing;
}

Listing OfProperties(const Properties& properties) {
  Listing listing{Columns({{"key", kText}, {"value", kText}})};
  for (const auto& [key, value] : properties) listing.rows.push_back({key, value});
  return listing;
}

}  // namespace tarn::listing
