#include "tarn/pipeline/intake.h"

#include "tarn/base/text.h"
#include "tarn/payload/json_shape.h"
#include "tarn/pipeline/envelope.h"

namespace tarn::pipeline {

Type ValueType(const Spec& spec, const Table& table) {
  Type type = Type::Struct(table.schema().fields);
  if (!spec.is_flat) {
    const Field* value = FindByName(type.fields, kValueColumn);
    return value != nullptr && value->type.id == TypeId::kStruct ? value->type
                                                                 : Type{TypeId::kStruct};
  }
  std::erase_if(type.fields,
                [](const Field& field) { return EqualsIgnoreCase(field.name, kFlatKafkaColumn); });
  return spec.mode == Spec::kDebezium ? Type::Struct({{.name = "after", .type = type}}) : type;
}

Intake::Intake(const Site& site, TablePtr table, std::span<const kafka::Record> records)
    : site_(site), table_(std::move(table)), decoder_(site.schemas, site.spec->format) {
  // Someone may have dropped one of them.
  if (!site.spec->is_flat || FindByName(table_->schema().fields, kFlatKafkaColumn) != nullptr)
    table_ = site.WithColumns(table_, {OwnColumns(*site.spec)});
  examined_.reserve(records.size());
  try {
    for (const kafka::Record& record : records) {
      ThrowIfStopped(site.stop);
      Examined examined;
      Examine(record, examined);
      examined_.push_back(examined);
    }
  } catch (const Halt& halt) {
    halt_ = halt;
  }
  if (site.spec->format == payload::Format::kJson) Infer();
}

void Intake::Examine(const kafka::Record& record, Examined& examined) {
  const bool decodes = site_.spec->format != payload::Format::kBytes;
  try {
    if (auto event = payload::CloudEvent::Of(record))
      examined.event = &events_.emplace_back(*std::move(event));
    const kafka::Bytes bytes = examined.event != nullptr && examined.event->is_structured
                                   ? kafka::Bytes(examined.event->data)
                                   : record.value;
    if (!bytes || !decodes) return;
    examined.payload = decoder_.Examine(*bytes);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) throw site_.BrokenContract(*table_, error);
    if (!payload::IsBadRecord(error)) throw;
    if (decodes) faults_[examined_.size()] = error.what();
    return;
  }
  if (merged_.insert(examined.payload.schema).second) Evolve(examined.payload.schema->type());
}

void Intake::Infer() {
  const Spec& spec = *site_.spec;
  Type known = ValueType(spec, *table_);
  payload::JsonShape shape(known);
  for (size_t i = 0; i < examined_.size(); ++i) {
    try {
      if (examined_[i].payload.schema != nullptr) shape.Add(examined_[i].payload.body);
    } catch (const Error& error) {
      if (!payload::IsBadRecord(error)) throw site_.BrokenContract(*table_, error);
      faults_[i] = error.what();
    }
  }
  Evolve(shape.Infer());
}

void Intake::Evolve(const Type& written) {
  const Spec& spec = *site_.spec;
  Type type = payload::Pruned(written);
  if (spec.mode == Spec::kDebezium) {
    const Field* after = FindByName(type.fields, "after");
    type = after != nullptr ? Type(after->type) : Type();
  }
  if (type.id != TypeId::kStruct) return;
  table_ = site_.WithColumns(
      table_, spec.is_flat
                  ? alter::MergeColumns{type.fields, kFlatKafkaColumn}
                  : alter::MergeColumns{{{.name = kValueColumn, .type = type}}, "value_bytes"});
}

const std::string* Intake::FaultOf(size_t record) const {
  const auto found = faults_.find(record);
  return found != faults_.end() ? &found->second : nullptr;
}

}  // namespace tarn::pipeline
