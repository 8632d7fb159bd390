#include "tarn/pipeline/row_builder.h"

#include <arrow/api.h>

#include "tarn/base/text.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/pipeline/keys.h"
#include "tarn/table/value_codec.h"

namespace tarn::pipeline {

namespace {

// The table's columns that no value fills.
std::vector<Field> OtherColumns(const Spec& spec, const Table& table) {
  std::vector<Field> fields = table.schema().fields;
  const bool has_value = !ValueType(spec, table).fields.empty();
  std::erase_if(fields, [&](const Field& field) {
    return spec.is_flat ? !EqualsIgnoreCase(field.name, kFlatKafkaColumn)
                        : has_value && EqualsIgnoreCase(field.name, kValueColumn);
  });
  return fields;
}

std::vector<Field> Optional(std::vector<Field> fields) {
  for (Field& field : fields) field = {.name = field.name, .type = field.type};
  return fields;
}

// Debezium sends this for a large value that an update has left as it was.
void RefusePlaceholders(payload::Column& row) {
  for (const payload::Column& column : row.children()) {
    const bool is_bytes =
        column.type().id == TypeId::kString || column.type().id == TypeId::kBinary;
    if (is_bytes && column.Last() == "__debezium_unavailable_value")
      throw Invalid(
          "the update lacks the value of \"{}\"; give the source table REPLICA IDENTITY FULL",
          column.path());
  }
}

Field ValueField(const Spec& spec, const Table& table, const std::vector<Field>& keys) {
  Field field{.name = spec.is_flat ? "" : kValueColumn, .type = ValueType(spec, table)};
  if (spec.mode != Spec::kDebezium) return field;
  field.type.fields.push_back({.name = "before", .type = Type::Struct(Optional(keys))});
  field.type.fields.push_back({.name = "op", .type = {TypeId::kString}});
  return field;
}

}  // namespace

RowBuilder::RowBuilder(const Site& site, Intake& intake, std::span<const kafka::Record> records)
    : site_(site),
      intake_(intake),
      key_decoder_(site.schemas, std::nullopt),
      keys_(FindKeys(site, *intake.table(), records, key_decoder_)),
      is_keyed_by_bytes_(!site.spec->is_flat && site.spec->keys.empty()),
      own_(payload::Column::Struct(OtherColumns(*site.spec, *intake.table()))),
      value_(ValueField(*site.spec, *intake.table(), keys_)),
      key_(payload::Column::Struct(Optional(keys_))),
      envelope_(own_, *site.spec, site.topic, site.catalog.clock().NowMs()) {}

Effect RowBuilder::Add(const kafka::Record& record, const Examined& examined) {
  const int64_t before = rows();
  try {
    Effect effect;
    if (site_.spec->mode == Spec::kDebezium) {
      effect = AddChangeEvent(record, examined);
    } else if (site_.spec->mode == Spec::kUpsert) {
      effect = AddKeyed(record, examined);
    } else if (examined.payload.schema != nullptr) {
      intake_.decoder().Read(examined.payload, value_);
    } else {
      site_.spec->is_flat ? value_.End() : value_.AddNull();
    }
    envelope_.Add(record, examined.event);
    own_.End();
    return effect;
  } catch (const Error&) {
    own_.Truncate(before);
    value_.Truncate(before);
    throw;
  }
}

Effect RowBuilder::AddKeyed(const kafka::Record& record, const Examined& examined) {
  examined.payload.schema != nullptr ? intake_.decoder().Read(examined.payload, value_)
                                     : value_.Pad();
  // Before the first value has given the table its columns, there is no row to delete.
  if (!record.value) return keys_.empty() ? Effect() : Effect{.deleted = KeyOf(record)};
  return {.written = is_keyed_by_bytes_ ? KeyOf(record) : RequireKeyIn(value_)};
}

Effect RowBuilder::AddChangeEvent(const kafka::Record& record, const Examined& examined) {
  // A tombstone only repeats the delete before it.
  if (examined.payload.schema == nullptr) {
    value_.Pad();
    return {};
  }
  intake_.decoder().Read(examined.payload, value_);
  const Value op = value_.Find("op")->Last();
  const std::optional<Values> old_key = KeyIn(*value_.Find("before"));
  if (op == "d")
    return keys_.empty() ? Effect() : Effect{.deleted = old_key ? *old_key : KeyOf(record)};
  if (op == "t")
    throw Invalid(
        "the source table was truncated, which has no order against the other partitions");
  if (op != "c" && op != "r" && op != "u")
    throw Invalid("the record is no Debezium change event: its op is not c, r, u or d");
  if (op == "u") RefusePlaceholders(*value_.Find("after"));
  return {old_key, RequireKeyIn(*value_.Find("after"))};
}

std::optional<Values> RowBuilder::KeyIn(payload::Column& row) const {
  if (keys_.empty() || row.is_last_null()) return std::nullopt;
  Values key;
  for (const Field& field : keys_) {
    if (key.emplace_back(row.Find(field.name)->Last()).is_null()) return std::nullopt;
  }
  return key;
}

Values RowBuilder::RequireKeyIn(payload::Column& row) const {
  if (auto key = KeyIn(row)) return *std::move(key);
  std::vector<std::string> names = site_.spec->keys;
  for (size_t i = names.size(); i < keys_.size(); ++i) names.push_back(keys_[i].name);
  throw Invalid("the record lacks a value of its key ({})", Join(names, ", "));
}

Values RowBuilder::KeyOf(const kafka::Record& record) {
  if (!record.key) throw Invalid("the record has no key");
  if (is_keyed_by_bytes_) return {std::string(*record.key)};
  key_.Truncate(0);
  if (IsStructuredKey(*record.key)) {
    key_decoder_.Read(key_decoder_.Examine(*record.key), key_);
    return RequireKeyIn(key_);
  }
  std::string text(*record.key);
  if (site_.spec->format == payload::Format::kJson && text.starts_with('"'))
    text = payload::Unquoted(text);
  const auto value = keys_.size() == 1 ? FromText(keys_[0].type, text) : std::nullopt;
  if (!value) throw Invalid("the record's key is not a value of the key columns");
  return {*value};
}

bool RowBuilder::IsFull() const {
  constexpr int64_t kRowsBetweenLooks = 64;
  return rows() % kRowsBetweenLooks == 0 && own_.CountBytes() + value_.CountBytes() >= 2 * kMiB;
}

Batch RowBuilder::Finish() {
  std::vector structs = {own_.Finish(), value_.Finish()};
  const std::vector<Field>& fields = intake_.table()->schema().fields;
  if (site_.spec->mode == Spec::kDebezium)
    structs[1] = static_cast<arrow::StructArray&>(*structs[1]).field(0);
  if (const Field* value = FindByName(fields, kValueColumn);
      !site_.spec->is_flat && value != nullptr)
    structs[1] = Check(arrow::StructArray::Make({structs[1]}, std::vector{value->name}));
  return payload::BatchOf(fields, structs);
}

}  // namespace tarn::pipeline
