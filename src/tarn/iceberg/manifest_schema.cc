#include "tarn/iceberg/manifest_schema.h"

#include "tarn/avro/schema.h"
#include "tarn/base/error.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

using namespace id;

Json Required(FieldId field, std::string_view name, Json type) {
  return {{"name", name}, {"type", std::move(type)}, {"field-id", field}};
}

Json Nullable(FieldId field, std::string_view name, Json type) {
  Json json = Required(field, name, Json::array({"null", std::move(type)}));
  json["default"] = nullptr;
  return json;
}

Json Record(std::string_view name, Json fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

Json List(FieldId element, Json type) {
  return {{"type", "array"}, {"items", std::move(type)}, {"element-id", element}};
}

// A map from field ids. The id of its value follows that of its key.
Json Map(FieldId key, std::string_view value_type) {
  return {{"type", "array"},
          {"logicalType", "map"},
          {"items", Record(fmt::format("k{}_v{}", key, key + 1),
                           {Required(key, "key", "int"), Required(key + 1, "value", value_type)})}};
}

Json PartitionType(const PartitionField& field) {
  const Type type = field.result_type();
  const auto fixed = [&](int size, std::string_view logical) {
    Json json = {{"type", "fixed"}, {"name", fmt::format("fixed_{}", field.id)}, {"size", size}};
    if (!logical.empty()) json["logicalType"] = logical;
    return json;
  };
  if (type.is_timestamp()) {
    return {{"type", "long"},
            {"logicalType", type.has_nanos() ? "timestamp-nanos" : "timestamp-micros"},
            {"adjust-to-utc", type.has_zone()}};
  }
  switch (type.id) {
    case TypeId::kLong: return "long";
    case TypeId::kBinary: return "bytes";
    case TypeId::kDate: return {{"type", "int"}, {"logicalType", "date"}};
    case TypeId::kTime: return {{"type", "long"}, {"logicalType", "time-micros"}};
    case TypeId::kUuid: return fixed(16, "uuid");
    case TypeId::kFixed: return fixed(type.width, "");
    case TypeId::kDecimal: {
      Json json = fixed(DecimalByteWidth(type.width), "decimal");
      json.update({{"precision", type.width}, {"scale", type.scale}});
      return json;
    }
    case TypeId::kUnknown:
      throw Unsupported("the type of partition field \"{}\" is in none of the table's schemas",
                        field.name);
    default: return ToString(type);
  }
}

}  // namespace

std::string ManifestSchema(int format_version, const PartitionSpec& spec) {
  Json partition = Json::array();
  for (const PartitionField& field : spec.fields) {
    const std::string name = avro::SafeName(field.name);
    partition.push_back(Nullable(field.id, name, PartitionType(field)));
    if (name != field.name) partition.back()["iceberg-field-name"] = field.name;
  }
  Json file = {Required(kContent, "content", "int"),
               Required(kFilePath, "file_path", "string"),
               Required(kFileFormat, "file_format", "string"),
               Required(kPartition, "partition", Record("r102", std::move(partition))),
               Required(kRecordCount, "record_count", "long"),
               Required(kFileSize, "file_size_in_bytes", "long"),
               Nullable(kColumnSizes, "column_sizes", Map(117, "long")),
               Nullable(kValueCounts, "value_counts", Map(119, "long")),
               Nullable(kNullCounts, "null_value_counts", Map(121, "long")),
               Nullable(kNanCounts, "nan_value_counts", Map(138, "long")),
               Nullable(kLowerBounds, "lower_bounds", Map(126, "bytes")),
               Nullable(kUpperBounds, "upper_bounds", Map(129, "bytes")),
               Nullable(kKeyMetadata, "key_metadata", "bytes"),
               Nullable(kSplitOffsets, "split_offsets", List(133, "long")),
               Nullable(kEqualityIds, "equality_ids", List(136, "int")),
               Nullable(kSortOrderId, "sort_order_id", "int")};
  if (format_version >= 3) file.push_back(Nullable(kFirstRowId, "first_row_id", "long"));
  file.push_back(Nullable(kReferencedFile, "referenced_data_file", "string"));
  if (format_version >= 3) {
    file.push_back(Nullable(kContentOffset, "content_offset", "long"));
    file.push_back(Nullable(kContentSize, "content_size_in_bytes", "long"));
  }
  return Record("manifest_entry",
                {Required(kStatus, "status", "int"), Nullable(kSnapshotId, "snapshot_id", "long"),
                 Nullable(kSequenceNumber, "sequence_number", "long"),
                 Nullable(kFileSequenceNumber, "file_sequence_number", "long"),
                 Required(kDataFile, "data_file", Record("r2", std::move(file)))})
      .dump();
}

std::string ManifestListSchema(int format_version) {
  const Json summary = Record("r508", {Required(kContainsNull, "contains_null", "boolean"),
                                       Nullable(kContainsNan, "contains_nan", "boolean"),
                                       Nullable(kLowerBound, "lower_bound", "bytes"),
                                       Nullable(kUpperBound, "upper_bound", "bytes")});
  Json fields = {Required(kManifestPath, "manifest_path", "string"),
                 Required(kManifestLength, "manifest_length", "long"),
                 Required(kSpecId, "partition_spec_id", "int"),
                 Required(kManifestContent, "content", "int"),
                 Required(kManifestSequence, "sequence_number", "long"),
                 Required(kMinSequence, "min_sequence_number", "long"),
                 Required(kAddedSnapshotId, "added_snapshot_id", "long"),
                 Required(kAddedFiles, "added_files_count", "int"),
                 Required(kExistingFiles, "existing_files_count", "int"),
                 Required(kDeletedFiles, "deleted_files_count", "int"),
                 Required(kAddedRows, "added_rows_count", "long"),
                 Required(kExistingRows, "existing_rows_count", "long"),
                 Required(kDeletedRows, "deleted_rows_count", "long"),
                 Nullable(kPartitions, "partitions", List(508, summary)),
                 Nullable(kManifestKeyMetadata, "key_metadata", "bytes")};
  if (format_version >= 3) fields.push_back(Nullable(kManifestFirstRowId, "first_row_id", "long"));
  return Record("manifest_file", std::move(fields)).dump();
}

}  // namespace tarn::iceberg
