#include "tarn/pipeline/keys.h"

#include "tarn/base/text.h"
#include "tarn/payload/json_shape.h"
#include "tarn/pipeline/intake.h"

namespace tarn::pipeline {

namespace {

// In order. Empty unless the key has fields.
std::vector<std::string> NamesIn(kafka::Bytes bytes, payload::Decoder& decoder,
                                 std::set<const payload::WriterSchema*>& seen) {
  std::vector<std::string> names;
  if (!bytes || !IsStructuredKey(*bytes)) return names;
  try {
    const payload::Payload key = decoder.Examine(*bytes);
    if (seen.contains(key.schema)) return names;
    Type type = key.schema->type();
    if (type.fields.empty()) {
      payload::JsonShape shape(type);
      shape.Add(key.body);
      type = shape.Infer();
    } else {
      seen.insert(key.schema);
    }
    for (const Field& field : type.fields) names.push_back(Lower(field.name));
  } catch (const Error& error) {
    if (!payload::IsBadRecord(error)) throw;
  }
  std::ranges::sort(names);
  return names;
}

// Under other fields, a record would replace rows that are not its own.
std::string NamesInKeys(std::string names, std::span<const kafka::Record> records,
                        payload::Decoder& decoder) {
  std::set<const payload::WriterSchema*> seen;
  for (const kafka::Record& record : records) {
    const std::string own = Join(NamesIn(record.key, decoder, seen), ",");
    if (names.empty()) names = own;
    if (!own.empty() && own != names)
      throw Invalid("the key at offset {} of partition {} has the fields {}, not {}", record.offset,
                    record.partition, own, names);
  }
  if (names.empty()) throw Invalid("the records' keys name no fields");
  return names;
}

}  // namespace

std::vector<Field> FindKeys(const Site& site, const Table& table,
                            std::span<const kafka::Record> records, payload::Decoder& decoder) {
  const Spec& spec = *site.spec;
  if (spec.mode == Spec::kAppend) return {};
  std::vector<std::string> names = spec.keys;
  if (names.empty() && !spec.is_flat) return {table.schema().Get(FieldPath{"key_bytes"})};
  Type row = ValueType(spec, table);
  if (spec.mode == Spec::kDebezium) row = Type(row.fields[0].type);
  if (row.fields.empty()) return {};
  if (names.empty()) {
    for (const FieldId id : table.schema().identifier_ids)
      names.push_back(table.schema().Find(id)->name);
  }

  const auto refuse = [&](const Error& error) {
    return site.BrokenContract(table, error.Hint("name the key columns in the pipeline's `keys`"));
  };
  const bool are_derived = names.empty();
  const std::string stored = GetText(table.properties(), property::kKafkaKeys, "");
  try {
    if (are_derived) names = Split(NamesInKeys(stored, records, decoder), ',');
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnavailable) throw;
    throw refuse(error);
  }
  std::vector<Field> keys;
  for (const std::string& name : names) {
    const Field* field = FindByName(row.fields, name);
    if (field == nullptr) throw refuse(Invalid("the key \"{}\" is no field of the records", name));
    if (field->type.is_nested() || field->type.is_floating())
      throw refuse(Invalid("the key \"{}\" cannot be of type {}", name, ToString(field->type)));
    keys.push_back(*field);
  }
  if (are_derived && stored.empty())
    site.catalog.Commit(
        table.Stage(alter::SetProperties{{{std::string(property::kKafkaKeys), Join(names, ",")}}}),
        site.stop);
  return keys;
}

}  // namespace tarn::pipeline
