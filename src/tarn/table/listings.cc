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
  map.reserve(2 * file.stats.size());
  for (const ColumnStats& stats : file.stats) {
    if (!(stats.*member)) continue;
    map.emplace_back(stats.field);
    map.emplace_back(*(stats.*member));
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

  Type type() const {
    Type type = Type::Struct({});
    for (auto [id, field] : fields_) {
      if (FindByName(type.fields, field.name) != nullptr) field.name += fmt::format("_{}", id);
      type.fields.push_back(std::move(field));
    }
    return type;
  }

  // Gives the column `partition` its type, or removes it.
  Listing Finish(Listing listing) const {
    const auto column = std::ranges::find(listing.columns, "partition", &Field::name);
    column->type = type();
    if (!fields_.empty()) return listing;
    for (Values& row : listing.rows) row.erase(row.begin() + (column - listing.columns.begin()));
    listing.columns.erase(column);
    return listing;
  }

 private:
  PartitionSpecs specs_;
  std::map<FieldId, Field> fields_;
};

}  // namespace

Listing Files(const PartitionSpecs& specs, size_t count, FileAt file_at) {
  using File = const DataFile&;
  const Type counts = Type::Map(kInt, kLong);
  const Type bounds = Type::Map(kInt, kBytes);
  const PartitionColumn partition(specs);
  Listing listing{.made_rows = count};
  std::vector<std::function<Value(File)>> cells;
  const auto add = [&](const char* name, const Type& type, std::function<Value(File)> cell) {
    listing.columns.push_back({.name = name, .type = type});
    cells.push_back(std::move(cell));
  };
  const auto add_stats = [&](const char* name, const Type& type, auto member) {
    add(name, type, [=](File file) { return StatsMap(file, member); });
  };
  const auto add_optional = [&](const char* name, const Type& type, auto member) {
    add(name, type, [=](File file) { return Value::OrNull(file.*member); });
  };
  add("content", kInt, [](File file) { return static_cast<int>(file.content); });
  add("file_path", kText, &DataFile::path);
  add("file_format", kText, &DataFile::format);
  add("spec_id", kInt, &DataFile::spec_id);
  if (!partition.type().fields.empty())
    add("partition", partition.type(), [=](File file) { return partition.Of(file); });
  add("record_count", kLong, &DataFile::rows);
  add("file_size_in_bytes", kLong, &DataFile::size);
  add_stats("column_sizes", counts, &ColumnStats::size);
  add_stats("value_counts", counts, &ColumnStats::values);
  add_stats("null_value_counts", counts, &ColumnStats::nulls);
  add_stats("nan_value_counts", counts, &ColumnStats::nans);
  const size_t lower = cells.size();
  add_stats("lower_bounds", bounds, &ColumnStats::lower);
  add_stats("upper_bounds", bounds, &ColumnStats::upper);
  add_optional("key_metadata", kBytes, &DataFile::key_metadata);
  add("split_offsets", Type::List(kLong), [](File file) { return ListOrNull(file.split_offsets); });
  add("equality_ids", Type::List(kInt), [](File file) { return ListOrNull(file.equality_ids); });
  add_optional("sort_order_id", kInt, &DataFile::sort_order_id);
  add_optional("first_row_id", kLong, &DataFile::first_row_id);
  add_optional("referenced_data_file", kText, &DataFile::referenced_file);
  add_optional("content_offset", kLong, &DataFile::content_offset);
  add_optional("content_size_in_bytes", kLong, &DataFile::content_size);
  listing.make_row = [lower, file_at = std::move(file_at), cells = std::move(cells)](
                         size_t row, std::span<const size_t> chosen) {
    const FilePtr file = file_at(
        row, std::ranges::contains(chosen, lower) || std::ranges::contains(chosen, lower + 1));
    Values values;
    values.reserve(chosen.size());
    for (const size_t column : chosen) values.push_back(cells.at(column)(*file));
    return values;
  };
  return listing;
}

Listing Files(const PartitionSpecs& specs, std::vector<FilePtr> files) {
  const size_t count = files.size();
  return Files(specs, count, [files = std::move(files)](size_t row, bool) { return files[row]; });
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
