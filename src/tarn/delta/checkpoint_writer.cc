#include "tarn/delta/checkpoint_writer.h"

#include <ranges>

#include "tarn/delta/files.h"
#include "tarn/parquet/encoder.h"
#include "tarn/parquet/file_writer.h"
#include "tarn/table/listings.h"
#include "tarn/table/value_codec.h"

namespace tarn::delta {
namespace {

using listing::Columns;
using listing::kFlag;
using listing::kInt;
using listing::kLong;
using listing::kText;

// Keeps the one object that is written through it, so that it can be published whole.
class Capture final : public ForwardingStore {
 public:
  explicit Capture(std::string& bytes) : ForwardingStore(nullptr), bytes_(bytes) {}

  std::unique_ptr<ObjectWriter> Create(const std::string&) override {
    return std::make_unique<Writer>(bytes_);
  }

 private:
  struct Writer final : ObjectWriter {
    explicit Writer(std::string& into) : bytes(into) {}
    void Append(std::string_view more) override { bytes += more; }
    void Close() override {}

    std::string& bytes;
  };

  std::string& bytes_;
};

std::vector<Field> CheckpointColumns() {
  const Type map = Type::Map(kText, kText);
  const Type list = Type::List(kText);
  const Type vector = Type::Struct(Columns({{"storageType", kText},
                                            {"pathOrInlineDv", kText},
                                            {"offset", kInt},
                                            {"sizeInBytes", kInt},
                                            {"cardinality", kLong}}));
  const auto action = [](std::initializer_list<std::pair<const char*, Type>> members) {
    return Type::Struct(Columns(members));
  };
  return Columns({
      {"add", action({{"path", kText},
                      {"partitionValues", map},
                      {"size", kLong},
                      {"modificationTime", kLong},
                      {"dataChange", kFlag},
                      {"tags", map},
                      {"deletionVector", vector},
                      {"clusteringProvider", kText},
                      {"stats", kText}})},
      {"remove", action({{"path", kText},
                         {"deletionTimestamp", kLong},
                         {"dataChange", kFlag},
                         {"extendedFileMetadata", kFlag},
                         {"partitionValues", map},
                         {"size", kLong},
                         {"deletionVector", vector}})},
      {"metaData", action({{"id", kText},
                           {"name", kText},
                           {"description", kText},
                           {"format", action({{"provider", kText}, {"options", map}})},
                           {"schemaString", kText},
                           {"partitionColumns", list},
                           {"configuration", map},
                           {"createdTime", kLong}})},
      {"protocol", action({{"minReaderVersion", kInt},
                           {"minWriterVersion", kInt},
                           {"readerFeatures", list},
                           {"writerFeatures", list}})},
      {"txn", action({{"appId", kText}, {"version", kLong}, {"lastUpdated", kLong}})},
      {"domainMetadata", action({{"domain", kText}, {"configuration", kText}, {"removed", kFlag}})},
  });
}

Value ValueOf(const Type& type, const Json& json) {
  if (json.is_null()) return {};
  if (!type.is_nested())
    return json.is_string()    ? Value(json.get<std::string>())
           : json.is_boolean() ? Value(json.get<bool>())
                               : Value(json.get<int64_t>());
  Values parts;
  if (type.id == TypeId::kStruct) {
    for (const Field& field : type.fields) {
      const auto member = json.find(field.name);
      parts.push_back(member == json.end() ? Value() : ValueOf(field.type, *member));
    }
    return parts;
  }
  for (const auto& [key, item] : json.items()) {
    if (type.id == TypeId::kMap) parts.emplace_back(key);
    parts.push_back(ValueOf(kText, item));
  }
  return parts;
}

void DropIds(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.stored.has_id = false;
    DropIds(field.type.fields);
  }
}

// The members `stats_parsed` and `partitionValues_parsed` of an `add`, under physical names.
class ParsedForms {
 public:
  explicit ParsedForms(const DefinitionPtr& definition)
      : decoder_(definition, definition->schema, "") {
    std::vector<Field> columns = definition->schema->fields;
    std::vector<Field> partition;
    for (const PartitionField& field : definition->spec.fields) {
      partition.push_back({.name = definition->schema->Find(field.source)->stored_name(),
                           .type = field.source_type});
      std::erase_if(columns, [&](const Field& column) { return column.id == field.source; });
    }
    Type stats = Type::Struct(Columns({{"numRecords", kLong}, {"tightBounds", kFlag}}));
    for (const char* name : {"minValues", "maxValues", "nullCount"}) {
      Field member{.name = name,
                   .type = Type::Struct(Leaves(columns, std::string_view(name) == "nullCount"))};
      if (!member.type.fields.empty()) stats.fields.push_back(std::move(member));
    }
    fields_ = Columns({{"stats_parsed", stats}});
    if (!partition.empty())
      fields_.push_back({.name = "partitionValues_parsed", .type = Type::Struct(partition)});
  }

  const std::vector<Field>& fields() const { return fields_; }

  // Sets the last members of `add`.
  void Fill(const FileAction& action, Values& add) const {
    const FilePtr file = decoder_.Decode(action).file;
    // The bounds have been widened in reading them.
    Values stats = {file->rows, false};
    for (const Field& member : fields_[0].type.fields | std::views::drop(2))
      stats.push_back(Statistic(*file, member.name, member));
    if (file->rows >= 0) add[add.size() - fields_.size()] = std::move(stats);
    if (fields_.size() > 1) add.back() = file->partition;
  }

 private:
  static std::vector<Field> Leaves(std::span<const Field> fields, bool counts) {
    std::vector<Field> leaves;
    for (const Field& field : fields) {
      Field leaf{field.id, field.stored_name(), counts ? kLong : field.type};
      if (field.type.id == TypeId::kStruct)
        leaf.type = Type::Struct(Leaves(field.type.fields, counts));
      if (field.type.id == TypeId::kStruct ? !leaf.type.fields.empty() : HasBounds(field.type))
        leaves.push_back(std::move(leaf));
    }
    return leaves;
  }

  static Value Statistic(const DataFile& file, const std::string& kind, const Field& field) {
    if (field.type.id == TypeId::kStruct) {
      Values members;
      for (const Field& member : field.type.fields)
        members.push_back(Statistic(file, kind, member));
      return members;
    }
    const ColumnStats* stats = file.FindStats(field.id);
    if (stats == nullptr) return {};
    if (kind == "nullCount") return Value::OrNull(stats->nulls);
    const auto& bound = kind == "minValues" ? stats->lower : stats->upper;
    return bound ? FromBytes(field.type, *bound) : Value();
  }

  FileDecoder decoder_;
  std::vector<Field> fields_;
};

}  // namespace

Checkpoint EncodeCheckpoint(const Snapshot& snapshot, int64_t now_ms) {
  constexpr int64_t kActionsOfARowGroup = 32'768;
  const Definition& definition = *snapshot.definition;
  Actions actions{.protocol = definition.protocol,
                  .metadata = definition.metadata,
                  .transactions = snapshot.transactions,
                  .domains = snapshot.domains,
                  .adds = snapshot.files};
  const int64_t oldest_ms = now_ms - FileRetentionMs(definition.configuration());
  std::ranges::copy_if(snapshot.tombstones, std::back_inserter(actions.removes),
                       [&](const FileActionPtr& file) { return file->time_ms >= oldest_ms; });

  std::vector<Field> columns = CheckpointColumns();
  std::vector<Field>& add = columns[0].type.fields;
  if (!GetFlag(definition.configuration(), setting::kCheckpointJson, true)) add.pop_back();
  std::optional<ParsedForms> parsed;
  if (IsOn(definition.configuration(), setting::kCheckpointStruct))
    std::ranges::copy(parsed.emplace(snapshot.definition).fields(), std::back_inserter(add));
  DropIds(columns);

  const FileLayout layout(columns, {{std::string(property::kCodec), "snappy"},
                                    {std::string(property::kMetrics), "none"}});
  Checkpoint checkpoint;
  Capture capture(checkpoint.bytes);
  FileWriter out(capture, layout, {});
  BatchBuilder rows(columns);
  const auto flush = [&] {
    for (const RowGroup& group : EncodeRows(layout, std::vector{rows.Finish()})) out.Append(group);
  };
  auto next_add = actions.adds.begin();
  ForEachAction(actions, [&](const char* kind, Json action) {
    const size_t column = FindByName(columns, kind) - columns.data();
    if (action.contains("dataChange")) action["dataChange"] = false;
    Values row(columns.size());
    row[column] = ValueOf(columns[column].type, action);
    if (parsed && column == 0) parsed->Fill(**next_add++, std::get<Values>(row[0]));
    rows.Add(row);
    if (++checkpoint.actions % kActionsOfARowGroup == 0) flush();
  });
  flush();
  out.Finish();
  return checkpoint;
}

}  // namespace tarn::delta
