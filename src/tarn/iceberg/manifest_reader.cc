#include "tarn/iceberg/manifest_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tarn/avro/container.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/iceberg/manifest_schema.h"
#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

using avro::Decoder;
using avro::Node;
using avro::RecordField;
using namespace id;

Value ReadPartitionValue(Decoder& in, const Node& node, const Type& type) {
  const Node& written = in.Branch(node);
  Value value;
  switch (written.kind) {
    case Node::kNull: return {};
    case Node::kBoolean: value = in.Raw<uint8_t>() != 0; break;
    case Node::kFloat: value = double{in.Raw<float>()}; break;
    case Node::kDouble: value = in.Raw<double>(); break;
    case Node::kInt:
      value = in.Long();
      // A date that was promoted.
      if (type.is_timestamp()) value = FromBytes(type, ToBytes({TypeId::kDate}, value));
      break;
    case Node::kLong: value = in.Long(); break;
    default: {
      const std::string bytes = *in.OptionalBytes(written);
      value = type.id == TypeId::kDecimal ? FromBytes(type, bytes) : bytes;
      if (type.id == TypeId::kUuid && bytes.size() != 16)
        value = FromText(type, bytes).value_or(Value());
    }
  }
  const size_t size = type.id == TypeId::kBoolean ? 1 : 8;
  if (type.id != TypeId::kUnknown &&
      value.index() != FromBytes(type, std::string(size, 0)).index()) {
    throw Corrupt("a partition value is not of type {}", ToString(type));
  }
  return value;
}

void ReadPartition(Decoder& in, const Node& node, const PartitionSpec& spec, Values& partition) {
  size_t position = 0;
  in.Record(node, [&](const RecordField& field) {
    const size_t at = field.id ? std::ranges::find(spec.fields, *field.id, &PartitionField::id) -
                                     spec.fields.begin()
                               : position;
    ++position;
    if (at >= spec.fields.size()) return false;
    partition[at] = ReadPartitionValue(in, *field.type, spec.fields[at].result_type());
    return true;
  });
}

template <typename T>
void ReadStats(Decoder& in, const Node& node, DataFile& file,
               std::optional<T> ColumnStats::* member) {
  in.Array(node, [&](const Node& pair) {
    if (pair.fields.size() != 2) throw Corrupt("column statistics are not a map");
    const auto field = static_cast<FieldId>(in.OptionalLong(*pair.fields[0].type).value_or(-1));
    if constexpr (std::is_same_v<T, int64_t>) {
      file.StatsFor(field).*member = in.OptionalLong(*pair.fields[1].type);
    } else {
      file.StatsFor(field).*member = in.OptionalBytes(*pair.fields[1].type);
    }
  });
}

bool ReadFileField(Decoder& in, const RecordField& field, const PartitionSpec& spec,
                   DataFile& file) {
  const Node& type = *field.type;
  const auto numbers = [&](auto& list) {
    in.Array(type, [&](const Node& item) { list.push_back(in.OptionalLong(item).value_or(0)); });
  };
  switch (field.id.value_or(-1)) {
    case kContent: {
      const int64_t content = in.OptionalLong(type).value_or(0);
      if (content < 0 || content > 2)
        throw Unsupported("files of content type {} are not supported", content);
      file.content = static_cast<Content>(content);
      break;
    }
    case kFilePath: file.path = in.OptionalBytes(type).value_or(""); break;
    case kFileFormat: file.format = Upper(in.OptionalBytes(type).value_or("")); break;
    case kPartition: ReadPartition(in, type, spec, file.partition); break;
    case kRecordCount: file.rows = in.OptionalLong(type).value_or(0); break;
    case kFileSize: file.size = in.OptionalLong(type).value_or(0); break;
    case kColumnSizes: ReadStats(in, type, file, &ColumnStats::size); break;
    case kValueCounts: ReadStats(in, type, file, &ColumnStats::values); break;
    case kNullCounts: ReadStats(in, type, file, &ColumnStats::nulls); break;
    case kNanCounts: ReadStats(in, type, file, &ColumnStats::nans); break;
    case kLowerBounds: ReadStats(in, type, file, &ColumnStats::lower); break;
    case kUpperBounds: ReadStats(in, type, file, &ColumnStats::upper); break;
    case kKeyMetadata: file.key_metadata = in.OptionalBytes(type); break;
    case kSplitOffsets: numbers(file.split_offsets); break;
    case kEqualityIds: numbers(file.equality_ids); break;
    case kSortOrderId: file.sort_order_id = in.OptionalLong(type); break;
    case kFirstRowId: file.first_row_id = in.OptionalLong(type); break;
    case kReferencedFile: file.referenced_file = in.OptionalBytes(type); break;
    case kContentOffset: file.content_offset = in.OptionalLong(type); break;
    case kContentSize: file.content_size = in.OptionalLong(type); break;
    default: return false;
  }
  return true;
}

std::vector<ManifestEntry> ReadEntries(std::string_view bytes, const ManifestFile& manifest,
                                       const PartitionSpec& spec) {
  std::vector<ManifestEntry> entries;
  std::optional<int64_t> next_row_id = manifest.first_row_id;
  avro::ContainerReader(bytes).ForEach([&](Decoder& in, const Node& record) {
    auto file = std::make_shared<DataFile>();
    file->spec_id = spec.id;
    file->partition.resize(spec.fields.size());
    std::array<std::optional<int64_t>, kFileSequenceNumber + 1> numbers;
    in.Record(record, [&](const RecordField& field) {
      if (field.id < 0 || field.id > kFileSequenceNumber) return false;
      if (field.id == kDataFile) {
        in.Record(*field.type,
                  [&](const RecordField& part) { return ReadFileField(in, part, spec, *file); });
      } else {
        numbers[*field.id] = in.OptionalLong(*field.type);
      }
      return true;
    });
    if (numbers[kStatus] < 0 || numbers[kStatus] > 2 || file->path.empty()) {
      throw Corrupt("a manifest entry has no status or no path");
    }
    const auto status = static_cast<Status>(*numbers[kStatus]);
    file->added_by = numbers[kSnapshotId].value_or(manifest.added_by);
    file->sequence = numbers[kSequenceNumber].value_or(manifest.sequence);
    file->file_sequence = numbers[kFileSequenceNumber];
    if (!file->file_sequence && (status == Status::kAdded || manifest.sequence == 0)) {
      file->file_sequence = manifest.sequence;
    }
    if (next_row_id && !file->first_row_id && status != Status::kDeleted) {
      file->first_row_id = std::exchange(*next_row_id, *next_row_id + file->rows);
    }
    // Offsets that cannot be right would make readers skip rows.
    if (!std::ranges::is_sorted(file->split_offsets) ||
        (!file->split_offsets.empty() && file->split_offsets.back() >= file->size)) {
      file->split_offsets.clear();
    }
    file->stats.shrink_to_fit();
    entries.push_back({status, file->added_by, std::move(file)});
  });
  if (std::ssize(entries) < manifest.live_files() && std::ssize(bytes) < manifest.length) {
    throw Corrupt("the manifest is cut short");
  }
  return entries;
}

PartitionSummary ReadSummary(Decoder& in, const Node& record) {
  PartitionSummary summary;
  in.Record(record, [&](const RecordField& field) {
    switch (field.id.value_or(-1)) {
      case kContainsNull: summary.has_null = in.OptionalLong(*field.type) != 0; break;
      case kContainsNan:
        summary.has_nan =
            in.OptionalLong(*field.type).transform([](int64_t flag) { return flag != 0; });
        break;
      case kLowerBound: summary.lower = in.OptionalBytes(*field.type); break;
      case kUpperBound: summary.upper = in.OptionalBytes(*field.type); break;
      default: return false;
    }
    return true;
  });
  return summary;
}

bool ReadListField(Decoder& in, const RecordField& field, ManifestFile& manifest) {
  const Node& type = *field.type;
  switch (field.id.value_or(-1)) {
    case kManifestPath: manifest.path = in.OptionalBytes(type).value_or(""); break;
    case kManifestLength: manifest.length = in.OptionalLong(type).value_or(0); break;
    case kSpecId: manifest.spec_id = static_cast<int>(in.OptionalLong(type).value_or(0)); break;
    case kManifestContent: manifest.has_deletes = in.OptionalLong(type) == 1; break;
    case kManifestSequence: manifest.sequence = in.OptionalLong(type).value_or(0); break;
    case kMinSequence: manifest.min_sequence = in.OptionalLong(type).value_or(0); break;
    case kAddedSnapshotId: manifest.added_by = in.OptionalLong(type).value_or(0); break;
    case kExistingFiles: manifest.files[0] = in.OptionalLong(type); break;
    case kAddedFiles: manifest.files[1] = in.OptionalLong(type); break;
    case kDeletedFiles: manifest.files[2] = in.OptionalLong(type); break;
    case kExistingRows: manifest.rows[0] = in.OptionalLong(type); break;
    case kAddedRows: manifest.rows[1] = in.OptionalLong(type); break;
    case kDeletedRows: manifest.rows[2] = in.OptionalLong(type); break;
    case kManifestKeyMetadata: manifest.key_metadata = in.OptionalBytes(type); break;
    case kManifestFirstRowId: manifest.first_row_id = in.OptionalLong(type); break;
    case kPartitions:
      in.Array(type,
               [&](const Node& item) { manifest.partitions.push_back(ReadSummary(in, item)); });
      break;
    default: return false;
  }
  return true;
}

}  // namespace

std::vector<ManifestFile> ManifestReader::List(const Snapshot& snapshot) const {
  std::vector<ManifestFile> manifests;
  for (const std::string& path : snapshot.manifests) {
    Reading(path, [&] {
      const std::string bytes = store_->Get(path);
      const auto spec_id = GetNumber(avro::ContainerReader(bytes).header(), "partition-spec-id", 0);
      manifests.push_back({.path = path,
                           .length = std::ssize(bytes),
                           .spec_id = static_cast<int>(spec_id),
                           .added_by = snapshot.id});
    });
  }
  if (snapshot.manifest_list.empty()) return manifests;
  if (snapshot.extras.contains("key-id")) throw Unsupported("encrypted tables are not supported");
  Reading(snapshot.manifest_list, [&] {
    const std::string bytes = store_->Get(snapshot.manifest_list);
    avro::ContainerReader(bytes).ForEach([&](Decoder& in, const Node& record) {
      ManifestFile& manifest = manifests.emplace_back();
      in.Record(record,
                [&](const RecordField& field) { return ReadListField(in, field, manifest); });
    });
    if (manifests.empty() && GetText(snapshot.summary, "added-data-files", "0") != "0") {
      throw Corrupt("the manifest list is cut short");
    }
  });
  return manifests;
}

Entries ManifestReader::Read(const ManifestFile& manifest, const TableMetadata& table) {
  // What entries inherit comes from the list, and may differ between snapshots.
  const std::string key =
      fmt::format("{} {} {}", manifest.path, manifest.sequence, manifest.first_row_id.value_or(-1));
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  }
  if (manifest.key_metadata) throw Unsupported("encrypted tables are not supported");
  const Entries entries = Reading(manifest.path, [&] {
    return std::make_shared<std::vector<ManifestEntry>>(
        ReadEntries(store_->Get(manifest.path), manifest, table.Spec(manifest.spec_id)));
  });
  const std::scoped_lock lock(mutex_);
  if (cached_bytes_ > 64 * kMiB) {
    cache_.clear();
    cached_bytes_ = 0;
  }
  for (const ManifestEntry& entry : *entries) {
    cached_bytes_ += sizeof(DataFile) + entry.file->stats.size() * sizeof(ColumnStats);
  }
  return cache_[key] = entries;
}

}  // namespace tarn::iceberg
