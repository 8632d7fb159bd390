#include "tarn/iceberg/manifest_writer.h"

#include <map>
#include <ranges>

#include <fmt/format.h>

#include "tarn/avro/container.h"
#include "tarn/base/units.h"
#include "tarn/iceberg/manifest_schema.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

using avro::Encoder;

void WritePartitionValue(Encoder& out, const Type& type, const Value& value) {
  if (!out.Present(!value.is_null())) return;
  if (const auto* number = std::get_if<int64_t>(&value)) return out.Long(*number);
  const std::string bytes = ToBytes(type, value);
  if (type.id == TypeId::kString || type.id == TypeId::kBinary) return out.Bytes(bytes);
  if (type.id == TypeId::kDecimal) {
    const size_t width = DecimalByteWidth(type.width);
    out.Fixed(BigBytes(value.as<Int128>()).substr(sizeof(Int128) - width));
  } else {
    out.Fixed(bytes);
  }
}

// Writes entries in the order of ManifestSchema.
class EntryEncoder {
 public:
  EntryEncoder(const TableMetadata& table, const PartitionSpec& spec)
      : version_(table.format_version), spec_(spec) {
    ForEachField(table.schema().fields, [&](const Field& field) {
      if (field.type.id == TypeId::kLong || field.type.id == TypeId::kDouble)
        wide_[field.id] = field.type;
    });
  }

  void Write(Encoder& out, const ManifestEntry& entry) const {
    const DataFile& file = *entry.file;
    out.Long(static_cast<int>(entry.status));
    out.OptionalLong(entry.snapshot);
    out.OptionalLong(file.sequence == kUnassigned ? std::nullopt : std::optional(file.sequence));
    out.OptionalLong(file.file_sequence);
    out.Long(static_cast<int>(file.content));
    out.Bytes(file.path);
    out.Bytes(file.format);
    for (size_t i = 0; i < spec_.fields.size(); ++i) {
      WritePartitionValue(out, spec_.fields[i].result_type(), file.partition[i]);
    }
    out.Long(file.rows);
    out.Long(file.size);
    for (const auto member :
         {&ColumnStats::size, &ColumnStats::values, &ColumnStats::nulls, &ColumnStats::nans}) {
      WriteStats(out, file, member, [&](FieldId, int64_t count) { out.Long(count); });
    }
    for (const auto member : {&ColumnStats::lower, &ColumnStats::upper}) {
      WriteStats(out, file, member, [&](FieldId field, const std::string& bound) {
        out.Bytes(Widened(field, bound));
      });
    }
    out.OptionalBytes(file.key_metadata);
    const auto number = [&](int64_t value) { out.Long(value); };
    if (out.Present(!file.split_offsets.empty())) out.Array(file.split_offsets, number);
    if (out.Present(!file.equality_ids.empty())) out.Array(file.equality_ids, number);
    out.OptionalLong(file.sort_order_id);
    if (version_ >= 3) out.OptionalLong(file.first_row_id);
    out.OptionalBytes(file.referenced_file);
    if (version_ >= 3) {
      out.OptionalLong(file.content_offset);
      out.OptionalLong(file.content_size);
    }
  }

 private:
  template <typename Member, typename WriteValue>
  static void WriteStats(Encoder& out, const DataFile& file, Member member,
                         const WriteValue& write) {
    out.Present(true);
    out.Array(file.stats | std::views::filter([&](const ColumnStats& stats) {
                return (stats.*member).has_value();
              }),
              [&](const ColumnStats& stats) {
                out.Long(stats.field);
                write(stats.field, *(stats.*member));
              });
  }

  // A bound from before its column was promoted, in the width of the column's type now.
  std::string Widened(FieldId field, const std::string& bound) const {
    const auto found = bound.size() == 4 ? wide_.find(field) : wide_.end();
    return found == wide_.end() ? bound : ToBytes(found->second, FromBytes(found->second, bound));
  }

  int version_;
  const PartitionSpec& spec_;
  std::map<FieldId, Type> wide_;
};

PartitionSummary Summarize(std::span<const ManifestEntry> entries, size_t field, const Type& type) {
  PartitionSummary summary{.has_nan = false};
  const Value* lower = nullptr;
  const Value* upper = nullptr;
  for (const ManifestEntry& entry : entries) {
    const Value& value = entry.file->partition[field];
    summary.has_null |= value.is_null();
    if (value.is_nan()) summary.has_nan = true;
    if (value.is_null() || value.is_nan()) continue;
    if (lower == nullptr || Compare(value, *lower) < 0) lower = &value;
    if (upper == nullptr || Compare(value, *upper) > 0) upper = &value;
  }
  if (lower == nullptr) return summary;
  // Other readers put the negative zero below the positive one.
  summary.lower = ToBytes(type, *lower == Value(0.0) ? Value(-0.0) : *lower);
  summary.upper = ToBytes(type, *upper == Value(0.0) ? Value(0.0) : *upper);
  return summary;
}

}  // namespace

int64_t TargetManifestSize(const TableMetadata& table) {
  return GetNumber(table.properties, property::kManifestSize, 8 * kMiB);
}

ManifestWriter::ManifestWriter(ObjectStore& store, std::string folder, const TableMetadata& table,
                               const Snapshot& snapshot)
    : store_(store), folder_(std::move(folder)), table_(table), snapshot_(snapshot) {}

void ManifestWriter::Write(std::span<const ManifestEntry> entries,
                           std::vector<ManifestFile>& manifests) {
  while (!entries.empty()) {
    const PartitionSpec& spec = table_.Spec(entries[0].file->spec_id);
    ManifestFile manifest{.path = fmt::format("{}/{}-m{}.avro", folder_, uuid_, count_++),
                          .spec_id = spec.id,
                          .has_deletes = entries[0].file->content != Content::kData,
                          .sequence = snapshot_.sequence,
                          .min_sequence = snapshot_.sequence,
                          .added_by = snapshot_.id};
    avro::ContainerWriter out(ManifestSchema(table_.format_version, spec),
                              {{"schema", ToJson(table_.schema()).dump()},
                               {"schema-id", std::to_string(table_.current_schema_id)},
                               {"partition-spec", ToJson(spec).dump()},
                               {"partition-spec-id", std::to_string(spec.id)},
                               {"format-version", std::to_string(table_.format_version)},
                               {"content", manifest.has_deletes ? "deletes" : "data"}});
    const int64_t limit = out.size() + TargetManifestSize(table_);
    const EntryEncoder encoder(table_, spec);
    std::vector<ManifestEntry> written;
    for (; !entries.empty() && (written.empty() || out.size() < limit);
         entries = entries.subspan(1)) {
      const ManifestEntry& entry = written.emplace_back(entries[0]);
      encoder.Write(out.NextRecord(), entry);
      if (entry.is_live() && entry.file->sequence != kUnassigned) {
        manifest.min_sequence = std::min(manifest.min_sequence, entry.file->sequence);
      }
    }
    manifest.Count(written);
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      manifest.partitions.push_back(Summarize(written, i, spec.fields[i].result_type()));
    }
    store_.Put(manifest.path, out.Finish());
    manifest.length = out.size();
    manifests.push_back(std::move(manifest));
  }
}

std::string ManifestWriter::WriteList(std::span<const ManifestFile> manifests) {
  avro::Header header = {
      {"snapshot-id", std::to_string(snapshot_.id)},
      {"parent-snapshot-id", snapshot_.parent ? std::to_string(*snapshot_.parent) : "null"},
      {"sequence-number", std::to_string(snapshot_.sequence)},
      {kManifestCountKey, std::to_string(manifests.size())},
      {"format-version", std::to_string(table_.format_version)}};
  if (snapshot_.first_row_id) header["first-row-id"] = std::to_string(*snapshot_.first_row_id);
  avro::ContainerWriter list(ManifestListSchema(table_.format_version), std::move(header));
  for (const ManifestFile& manifest : manifests) {
    Encoder& out = list.NextRecord();
    out.Bytes(manifest.path);
    for (const int64_t number : std::initializer_list<int64_t>{
             manifest.length, manifest.spec_id, manifest.has_deletes, manifest.sequence,
             manifest.min_sequence, manifest.added_by}) {
      out.Long(number);
    }
    for (const auto& counts : {manifest.files, manifest.rows}) {
      for (const Status status : {Status::kAdded, Status::kExisting, Status::kDeleted}) {
        out.Long(counts[static_cast<size_t>(status)].value());
      }
    }
    if (out.Present(manifest.partitions.size() == table_.Spec(manifest.spec_id).fields.size())) {
      out.Array(manifest.partitions, [&](const PartitionSummary& summary) {
        out.Fixed(LittleBytes(summary.has_null));
        if (out.Present(summary.has_nan.has_value())) out.Fixed(LittleBytes(*summary.has_nan));
        out.OptionalBytes(summary.lower);
        out.OptionalBytes(summary.upper);
      });
    }
    out.OptionalBytes(manifest.key_metadata);
    if (table_.format_version >= 3) out.OptionalLong(manifest.first_row_id);
  }
  std::string path = fmt::format("{}/snap-{}-{}.avro", folder_, snapshot_.id, uuid_);
  store_.Put(path, list.Finish());
  return path;
}

}  // namespace tarn::iceberg
