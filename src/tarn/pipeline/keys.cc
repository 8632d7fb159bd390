#include "tarn/pipeline/keys.h"

#include "tarn/payload/json_shape.h"
#include "tarn/pipeline/intake.h"

namespace tarn::pipeline {

namespace {

std::vector<std::string> NamesInKeys(std::span<const kafka::Record> records,
                                     payload::Decoder& decoder) {
  std::vector<std::string> names;
  for (const kafka::Record& record : records) {
    if (!record.key || !IsStructuredKey(*record.key)) continue;
    try {
      const payload::Payload key = decoder.Examine(*record.key);
      Type type = key.schema->type();
      if (type.fields.empty()) {
        payload::JsonShape shape(type);
        shape.Add(key.body);
        type = shape.Infer();
      }
      for (const Field& field : type.fields) names.push_back(field.name);
    } catch (const Error& error) {
      if (!payload::IsBadRecord(error)) throw;
    }
    if (!names.empty()) break;
  }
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
  if (names.empty()) names = NamesInKeys(records, decoder);
  const auto refuse = [&](const Error& error) {
    return site.BrokenContract(table, error.Hint("name the key columns in the pipeline's `keys`"));
  };
  if (names.empty()) throw refuse(Invalid("the records' keys name no fields"));
  std::vector<Field> keys;
  for (const std::string& name : names) {
    const Field* field = FindByName(row.fields, name);
    if (field == nullptr) throw refuse(Invalid("the key \"{}\" is no field of the records", name));
    if (field->type.is_nested() || field->type.is_floating())
      throw refuse(Invalid("the key \"{}\" cannot be of type {}", name, ToString(field->type)));
    keys.push_back(*field);
  }
  return keys;
}

}  // namespace tarn::pipeline
