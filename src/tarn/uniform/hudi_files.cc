#include "tarn/uniform/hudi_files.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "tarn/avro/container.h"
#include "tarn/base/calendar.h"
#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::uniform {
namespace {

using AvroJson = nlohmann::ordered_json;

constexpr size_t kInstantDigits = 17;

// The members that readers need, under the names of Hudi's model. The others have defaults there.
constexpr const char* kCommitSchema = R"({
  "type": "record", "name": "HoodieReplaceCommitMetadata", "namespace": "org.apache.hudi.avro.model",
  "fields": [
    {"name": "partitionToWriteStats", "type": ["null", {"type": "map", "values": {"type": "array", "items": {
      "type": "record", "name": "HoodieWriteStat", "fields": [
        {"name": "fileId", "type": ["null", "string"]},
        {"name": "path", "type": ["null", "string"]},
        {"name": "prevCommit", "type": ["null", "string"]},
        {"name": "partitionPath", "type": ["null", "string"]},
        {"name": "numWrites", "type": ["null", "long"]},
        {"name": "numInserts", "type": ["null", "long"]},
        {"name": "totalWriteBytes", "type": ["null", "long"]},
        {"name": "fileSizeInBytes", "type": ["null", "long"]}]}}}]},
    {"name": "extraMetadata", "type": ["null", {"type": "map", "values": "string"}]},
    {"name": "operationType", "type": ["null", "string"]},
    {"name": "partitionToReplaceFileIds",
     "type": ["null", {"type": "map", "values": {"type": "array", "items": "string"}}]}]})";

bool IsAvroName(std::string_view name) {
  return !IsDigit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; });
}

AvroJson AvroRecord(std::span<const Field> fields, const std::string& name);

AvroJson AvroType(const Field& field, const std::string& name) {
  const Type& type = field.type;
  const auto logical = [](const char* base, const char* kind) {
    return AvroJson{{"type", base}, {"logicalType", kind}};
  };
  AvroJson json;
  switch (type.id) {
    case TypeId::kBoolean:
    case TypeId::kFloat:
    case TypeId::kDouble:
    case TypeId::kString: json = ToString(type); break;
    case TypeId::kInt: json = "int"; break;
    case TypeId::kLong: json = "long"; break;
    case TypeId::kBinary: json = "bytes"; break;
    case TypeId::kDate: json = logical("int", "date"); break;
    // Not every reader has the local type. The files still tell the two apart.
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: json = logical("long", "timestamp-micros"); break;
    case TypeId::kDecimal:
      json = logical("bytes", "decimal");
      json.update({{"precision", type.width}, {"scale", type.scale}});
      break;
    case TypeId::kStruct: json = AvroRecord(type.fields, name); break;
    case TypeId::kList:
      json = {{"type", "array"}, {"items", AvroType(type.fields[0], name)}};
      break;
    case TypeId::kMap:
      if (type.fields[0].type.id != TypeId::kString)
        throw Unsupported("the keys of \"{}\" are no strings", field.name);
      json = {{"type", "map"}, {"values", AvroType(type.fields[1], name)}};
      break;
    default: throw Unsupported("\"{}\" has the type {}", field.name, ToString(type));
  }
  return field.required ? json : AvroJson::array({"null", json});
}

AvroJson AvroRecord(std::span<const Field> fields, const std::string& name) {
  AvroJson members = AvroJson::array();
  for (const Field& field : fields) {
    if (!IsAvroName(field.name))
      throw Unsupported("\"{}\" is no name that Avro allows", field.name);
    if (field.stored_name() != field.name)
      throw Unsupported("\"{}\" has another name in its files", field.name);
    members.push_back({{"name", field.name},
                       {"type", AvroType(field, fmt::format("{}_{}", name, members.size()))}});
    if (!field.required) members.back()["default"] = nullptr;
  }
  return {{"type", "record"}, {"name", name}, {"fields", std::move(members)}};
}

template <typename WriteFile>
void WriteByPartition(avro::Encoder& out, std::span<const HudiFile> files, const WriteFile& write) {
  std::map<std::string, std::vector<HudiFile>> partitions;
  for (const HudiFile& file : files) partitions[file.partition].push_back(file);
  out.Present(true);
  out.Array(partitions, [&](const auto& partition) {
    out.Bytes(partition.first);
    out.Array(partition.second, write);
  });
}

}  // namespace

std::string HudiSchema(const Schema& schema) { return AvroRecord(schema.fields, "row").dump(); }

std::string HudiProperties(const Table& table) {
  std::vector<std::string> columns;
  for (const PartitionField& field : table.spec().fields) columns.push_back(field.name);
  const std::string space = PercentEncode(table.name().space);
  const std::string name = PercentEncode(table.name().name);
  return fmt::format(
      "hoodie.database.name={}\n"
      "hoodie.table.name={}\n"
      "hoodie.table.checksum={}\n"
      "hoodie.table.partition.fields={}\n"
      "hoodie.table.keygenerator.type={}\n"
      "hoodie.table.type=COPY_ON_WRITE\n"
      "hoodie.table.version=8\n"
      "hoodie.table.base.file.format=PARQUET\n"
      "hoodie.table.timeline.timezone=UTC\n"
      "hoodie.timeline.layout.version=2\n"
      "hoodie.timeline.path=timeline\n"
      "hoodie.timeline.history.path=history\n"
      "hoodie.populate.meta.fields=false\n"
      "hoodie.datasource.write.drop.partition.columns=false\n"
      "hoodie.datasource.write.hive_style_partitioning=true\n"
      "hoodie.datasource.write.partitionpath.urlencode=true\n",
      space, name, Crc32(space + "." + name), Join(columns, ","),
      columns.empty()       ? "NON_PARTITION"
      : columns.size() == 1 ? "SIMPLE"
                            : "COMPLEX");
}

std::optional<HudiFile> ParseHudiPath(std::string_view inside) {
  const size_t slash = inside.rfind('/');
  HudiFile file{std::string(inside.substr(0, slash == std::string_view::npos ? 0 : slash)),
                std::string(inside.substr(slash + 1))};
  const std::vector<std::string> parts = Split(file.name, '_');
  if (parts.size() != 3 || parts[2].substr(std::min(parts[2].size(), kInstantDigits)) != ".parquet")
    return std::nullopt;
  file.id = parts[0];
  file.instant = parts[2].substr(0, kInstantDigits);
  return TimeOfInstant(file.instant) ? std::optional(file) : std::nullopt;
}

std::string HudiCommit(std::span<const HudiFile> written, std::span<const HudiFile> replaced,
                       const std::map<std::string, std::string>& extra) {
  avro::ContainerWriter container(AvroJson::parse(kCommitSchema).dump(), {});
  avro::Encoder& out = container.NextRecord();
  WriteByPartition(out, written, [&](const HudiFile& file) {
    for (const std::string& text :
         {file.id, file.partition.empty() ? file.name : file.partition + "/" + file.name,
          std::string("null"), file.partition})
      out.OptionalBytes(text);
    for (const int64_t number : {file.rows, file.rows, file.size, file.size})
      out.OptionalLong(number);
  });
  out.Present(true);
  out.Array(extra, [&](const auto& entry) {
    out.Bytes(entry.first);
    out.Bytes(entry.second);
  });
  out.OptionalBytes("UNKNOWN");
  WriteByPartition(out, replaced, [&](const HudiFile& file) { out.Bytes(file.id); });
  return container.Finish();
}

std::string InstantOf(int64_t ms) {
  std::string digits = FormatTimestamp(ms, 1000);
  std::erase_if(digits, [](char c) { return !IsDigit(c); });
  digits.resize(kInstantDigits, '0');
  return digits;
}

std::optional<int64_t> TimeOfInstant(std::string_view instant) {
  if (instant.size() != kInstantDigits) return std::nullopt;
  const auto part = [&](size_t from, size_t length = 2) { return instant.substr(from, length); };
  const auto moment = ParseMoment(fmt::format("{}-{}-{} {}:{}:{}.{}", part(0, 4), part(4), part(6),
                                              part(8), part(10), part(12), part(14, 3)));
  return moment ? moment->Ticks(1000) : std::nullopt;
}

}  // namespace tarn::uniform
