#include "tarn/iceberg/manifest_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tarn/avro/container.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/iceberg/manifest_schema.h"
#include "tarn/table/pruning.h"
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

// Like ReadStats, for the columns that `file` has already, and without `member` for none.
template <typename T>
bool GlanceAt(Decoder& in, const Node& node, DataFile& file,
              std::optional<T> ColumnStats::* member) {
  constexpr Node::Kind kValueKind = std::is_same_v<T, int64_t> ? Node::kLong : Node::kBytes;
  in.Array(node, [&](const Node& pair) {
    if (pair.fields.size() != 2) throw Corrupt("column statistics are not a map");
    const Node& key = *pair.fields[0].type;
    const Node& value = *pair.fields[1].type;
    const int64_t field = key.kind == Node::kInt ? in.Long() : in.OptionalLong(key).value_or(-1);
    const auto stats = std::ranges::find(file.stats, field, &ColumnStats::field);
    if (member == nullptr || stats == file.stats.end()) {
      if (value.kind != kValueKind) return in.Skip(value);
      const int64_t number = in.Long();
      if (kValueKind == Node::kBytes) in.Fixed(number);
    } else if constexpr (kValueKind == Node::kLong) {
      (*stats).*member = in.OptionalLong(value);
    } else {
      (*stats).*member = in.OptionalBytes(value);
    }
  });
  return true;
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

using EntryNumbers = std::array<std::optional<int64_t>, kFileSequenceNumber + 1>;

// `read_field` gets the fields of the entry's file, as in Decoder::Record.
template <typename ReadField>
EntryNumbers ReadEntry(Decoder& in, const Node& record, const ReadField& read_field) {
  EntryNumbers numbers;
  in.Record(record, [&](const RecordField& field) {
    if (field.id < 0 || field.id > kFileSequenceNumber) return false;
    if (field.id == kDataFile) {
      in.Record(*field.type, read_field);
    } else {
      numbers[*field.id] = in.OptionalLong(*field.type);
    }
    return true;
  });
  if (numbers[kStatus] < 0 || numbers[kStatus] > 2) throw Corrupt("a manifest entry has no status");
  return numbers;
}

// Decodes the entries of one manifest, in their order.
class EntryDecoder {
 public:
  EntryDecoder(const ManifestFile& manifest, const PartitionSpec& spec)
      : manifest_(manifest), spec_(spec), next_row_id_(manifest.first_row_id) {}

  void ForEach(std::string_view bytes, const std::function<void(Decoder&, const Node&)>& read) {
    int64_t count = 0;
    avro::ContainerReader(bytes).ForEach([&](Decoder& in, const Node& record) {
      read(in, record);
      ++count;
    });
    if (count < manifest_.live_files() && std::ssize(bytes) < manifest_.length)
      throw Corrupt("the manifest is cut short");
  }

  ManifestEntry Whole(Decoder& in, const Node& record) {
    auto file = std::make_shared<DataFile>();
    file->spec_id = spec_.id;
    file->partition.resize(spec_.fields.size());
    file->stats.reserve(columns_);
    const EntryNumbers numbers = ReadEntry(in, record, [&](const RecordField& field) {
      return ReadFileField(in, field, spec_, *file);
    });
    if (file->path.empty()) throw Corrupt("a manifest entry has no path");
    const auto status = static_cast<Status>(*numbers[kStatus]);
    file->added_by = numbers[kSnapshotId].value_or(manifest_.added_by);
    file->sequence = numbers[kSequenceNumber].value_or(manifest_.sequence);
    file->file_sequence = numbers[kFileSequenceNumber];
    if (!file->file_sequence && (status == Status::kAdded || manifest_.sequence == 0)) {
      file->file_sequence = manifest_.sequence;
    }
    if (status != Status::kDeleted) InheritRowIds(*file);
    // Offsets that cannot be right would make readers skip rows.
    if (!std::ranges::is_sorted(file->split_offsets) ||
        (!file->split_offsets.empty() && file->split_offsets.back() >= file->size)) {
      file->split_offsets.clear();
    }
    file->stats.shrink_to_fit();
    columns_ = file->stats.size();
    return {status, file->added_by, std::move(file)};
  }

  // Reads into `file` what a filter on the columns that it has statistics for can test. False if
  // the entry is not live.
  bool Glance(Decoder& in, const Node& record, DataFile& file) const {
    for (ColumnStats& stats : file.stats) stats = {stats.field};
    file.first_row_id.reset();
    return ReadEntry(in, record, [&](const RecordField& field) {
             switch (field.id.value_or(-1)) {
               case kValueCounts: return GlanceAt(in, *field.type, file, &ColumnStats::values);
               case kNullCounts: return GlanceAt(in, *field.type, file, &ColumnStats::nulls);
               case kNanCounts: return GlanceAt(in, *field.type, file, &ColumnStats::nans);
               case kLowerBounds: return GlanceAt(in, *field.type, file, &ColumnStats::lower);
               case kUpperBounds: return GlanceAt(in, *field.type, file, &ColumnStats::upper);
               case kColumnSizes: return GlanceAt<int64_t>(in, *field.type, file, nullptr);
               case kContent:
               case kPartition:
               case kRecordCount:
               case kFileSize:
               case kFirstRowId: return ReadFileField(in, field, spec_, file);
               default: return false;
             }
           })[kStatus] != std::to_underlying(Status::kDeleted);
  }

  // Every live file has to pass through here or through Whole.
  void InheritRowIds(DataFile& file) {
    if (!next_row_id_ || file.first_row_id) return;
    file.first_row_id = next_row_id_;
    if (__builtin_add_overflow(*file.first_row_id, file.rows, &*next_row_id_))
      throw Corrupt("its row ids are out of range");
  }

 private:
  const ManifestFile& manifest_;
  const PartitionSpec& spec_;
  std::optional<int64_t> next_row_id_;
  size_t columns_ = 0;  // Of the last file.
};

void AddTestedColumns(const Predicate& filter, DataFile& file) {
  if (filter.field != 0) file.StatsFor(filter.field);
  for (const Predicate& child : filter.children) AddTestedColumns(child, file);
}

void Count(const DataFile& file, Selection& selection) {
  ++selection.total_files;
  if (__builtin_add_overflow(selection.total_bytes, file.size, &selection.total_bytes))
    throw Corrupt("its file sizes are out of range");
}

bool IsSelected(const DataFile& file, const Predicate& filter, const PartitionSpec& spec) {
  return file.content != Content::kData || MightMatch(filter, file, spec);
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
    const avro::ContainerReader list(bytes);
    list.ForEach([&](Decoder& in, const Node& record) {
      ManifestFile& manifest = manifests.emplace_back();
      in.Record(record,
                [&](const RecordField& field) { return ReadListField(in, field, manifest); });
    });
    if (std::ssize(manifests) < GetNumber(list.header(), kManifestCountKey, 0) ||
        (manifests.empty() && GetText(snapshot.summary, "added-data-files", "0") != "0")) {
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
    auto all = std::make_shared<std::vector<ManifestEntry>>();
    EntryDecoder decoder(manifest, table.Spec(manifest.spec_id));
    decoder.ForEach(store_->Get(manifest.path), [&](Decoder& in, const Node& record) {
      all->push_back(decoder.Whole(in, record));
    });
    return all;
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

Selection ManifestReader::Select(const ManifestFile& manifest, const TableMetadata& table,
                                 const Predicate& filter) {
  // A smaller one is decoded whole and kept, since a commit may need it next.
  constexpr int64_t kLargeFiles = 1000;
  const PartitionSpec& spec = table.Spec(manifest.spec_id);
  Selection selection;
  DataFile glanced{.partition = Values(spec.fields.size())};
  AddTestedColumns(filter, glanced);
  Reading(manifest.path, [&] {
    if (glanced.stats.empty() || manifest.has_deletes || manifest.key_metadata ||
        manifest.live_files() < kLargeFiles) {
      for (const Entries entries = Read(manifest, table); const ManifestEntry& entry : *entries) {
        if (!entry.is_live()) continue;
        if (entry.file->content == Content::kData) Count(*entry.file, selection);
        if (IsSelected(*entry.file, filter, spec)) selection.files.push_back(entry.file);
      }
      return;
    }
    EntryDecoder decoder(manifest, spec);
    decoder.ForEach(store_->Get(manifest.path), [&](Decoder& in, const Node& record) {
      Decoder again = in;
      if (!decoder.Glance(in, record, glanced)) return;
      if (glanced.content == Content::kData) Count(glanced, selection);
      IsSelected(glanced, filter, spec)
          ? selection.files.push_back(decoder.Whole(again, record).file)
          : decoder.InheritRowIds(glanced);
    });
  });
  return selection;
}

}  // namespace tarn::iceberg
