#include "tarn/pipeline/envelope.h"

#include <arrow/api.h>

#include "tarn/base/calendar.h"
#include "tarn/base/text.h"
#include "tarn/table/table.h"

namespace tarn::pipeline {

namespace {

using payload::CloudEvent;
using payload::Column;

constexpr std::array kEventAttributes = {"id", "source", "type", "time", "subject"};

Field Named(const char* name, Type type) { return {.name = name, .type = std::move(type)}; }
Field Named(const char* name, TypeId type) { return Named(name, Type{type}); }

Field KafkaColumn(bool is_flat) {
  using enum TypeId;
  Type type =
      Type::Struct({Named("cluster", kString), Named("topic", kString), Named("partition", kInt),
                    Named("offset", kLong), Named("timestamp", kTimestampTz)});
  if (!is_flat)
    type.fields.push_back(Named(
        "headers", Type::List(Type::Struct({Named("key", kString), Named("value", kBinary)}))));
  return Named(is_flat ? kFlatKafkaColumn : "kafka", type);
}

void AddOptional(Column& column, kafka::Bytes bytes) {
  bytes ? column.AddText(*bytes) : column.AddNull();
}

void AddHeaders(Column& list, std::string_view headers) {
  Column& header = list.children()[0];
  kafka::ForEachHeader(headers, [&](std::string_view name, kafka::Bytes value) {
    payload::IsUtf8(name) ? header.Find("key")->AddText(name)
                          : header.Find("key")->AddText(PercentEncode(name));
    AddOptional(*header.Find("value", 1), value);
    header.End();
  });
  list.End();
}

void AddEvent(Column& out, const CloudEvent& event) {
  Column& extensions = *out.Find("extensions");
  for (const auto& [name, text] : event.attributes) {
    const auto time =
        name == "time" ? payload::FromRecordText({TypeId::kTimestampTz}, text) : std::nullopt;
    if (time) {
      out.Find("time")->Add(*time);
    } else if (name != "time" && std::ranges::contains(kEventAttributes, name)) {
      out.Find(name)->AddText(text);
    } else {
      extensions.children()[0].AddText(name);
      extensions.children()[1].AddText(text);
    }
  }
  extensions.End();
  out.End();
}

template <typename Array>
std::shared_ptr<Array> Member(const arrow::Array& parent, const char* name) {
  return std::dynamic_pointer_cast<Array>(
      static_cast<const arrow::StructArray&>(parent).GetFieldByName(name));
}

kafka::Bytes BytesOf(const std::shared_ptr<arrow::BinaryArray>& array, int64_t row) {
  return array && array->IsValid(row) ? kafka::Bytes(array->GetView(row)) : std::nullopt;
}

}  // namespace

std::vector<Field> ArchiveColumns() {
  return {Named("value_bytes", TypeId::kBinary), Named("key_bytes", TypeId::kBinary),
          KafkaColumn(false),
          Named("archive", Type::Struct({Named("received_at", TypeId::kTimestampTz),
                                         Named("pipeline", TypeId::kString)}))};
}

std::vector<Field> OwnColumns(const Spec& spec) {
  if (spec.is_flat) return {KafkaColumn(true)};
  Type event{TypeId::kStruct};
  for (const std::string_view name : kEventAttributes)
    event.fields.push_back({.name = std::string(name),
                            .type = {name == "time" ? TypeId::kTimestampTz : TypeId::kString}});
  event.fields.push_back(Named("extensions", Type::Map({TypeId::kString}, {TypeId::kString})));
  std::vector<Field> columns = ArchiveColumns();
  columns.insert(columns.begin() + 2, Named("event", event));
  return columns;
}

Term KafkaDay(bool is_flat) {
  return {{KafkaColumn(is_flat).name, "timestamp"}, {Transform::kDay}, "kafka_day"};
}

EnvelopeWriter::EnvelopeWriter(Column& row, const Spec& spec, const std::string& topic,
                               int64_t now_ms) {
  if (Column* kafka = row.Find(row.Find(kFlatKafkaColumn) != nullptr ? kFlatKafkaColumn : "kafka"))
    BindKafka(*kafka, spec, topic);
  if (Column* out = row.Find("value_bytes"))
    fillers_.emplace_back([=](auto& record, auto) { AddOptional(*out, record.value); });
  if (Column* out = row.Find("key_bytes"))
    fillers_.emplace_back([=](auto& record, auto) { AddOptional(*out, record.key); });
  if (Column* out = row.Find("event"))
    fillers_.emplace_back(
        [=](auto&, auto* event) { event ? AddEvent(*out, *event) : out->AddNull(); });
  if (Column* out = row.Find("archive")) {
    fillers_.emplace_back([&spec, now_ms, out, time = out->Find("received_at"),
                           name = out->Find("pipeline")](auto&, auto) {
      time->AddLong(now_ms * 1000);
      name->AddText(spec.name);
      out->End();
    });
  }
}

void EnvelopeWriter::BindKafka(Column& kafka, const Spec& spec, const std::string& topic) {
  fillers_.emplace_back([&, cluster = kafka.Find("cluster"), name = kafka.Find("topic"),
                         partition = kafka.Find("partition"), offset = kafka.Find("offset"),
                         time = kafka.Find("timestamp"),
                         headers = kafka.Find("headers")](const kafka::Record& record, auto) {
    cluster->AddText(spec.cluster);
    name->AddText(topic);
    partition->AddLong(record.partition);
    offset->AddLong(record.offset);
    record.timestamp_ms >= 0 && record.timestamp_ms < INT64_MAX / 1000
        ? time->AddLong(record.timestamp_ms * 1000)
        : time->AddNull();
    if (headers != nullptr) AddHeaders(*headers, record.headers);
    kafka.End();
  });
}

void EnvelopeWriter::Add(const kafka::Record& record, const CloudEvent* event) {
  for (const Filler& fill : fillers_) fill(record, event);
}

std::vector<Field> RecordColumns(const Table& table) {
  const bool is_flat = FindByName(table.schema().fields, kFlatKafkaColumn) != nullptr;
  std::vector<Field> columns;
  for (const Field& wanted : is_flat ? std::vector{KafkaColumn(true)} : ArchiveColumns()) {
    if (wanted.name == "archive") continue;
    const Field* column = FindByName(table.schema().fields, wanted.name);
    if (column == nullptr || ToString(column->type) != ToString(wanted.type))
      throw Invalid("{} has no column {} of the type {}, to tell where its rows came from",
                    table.name().ToString(), wanted.name, ToString(wanted.type));
    columns.push_back(*column);
    columns.back().name = is_flat ? "kafka" : wanted.name;
  }
  return columns;
}

void ForEachRecord(const Batch& batch, const std::string& cluster, const std::string& topic,
                   const std::function<void(int32_t, const kafka::Record&)>& visit) {
  const auto kafka = batch->GetColumnByName("kafka");
  const auto keys =
      std::static_pointer_cast<arrow::BinaryArray>(batch->GetColumnByName("key_bytes"));
  const auto values =
      std::static_pointer_cast<arrow::BinaryArray>(batch->GetColumnByName("value_bytes"));
  const auto clusters = Member<arrow::BinaryArray>(*kafka, "cluster");
  const auto topics = Member<arrow::BinaryArray>(*kafka, "topic");
  const auto partitions = Member<arrow::Int32Array>(*kafka, "partition");
  const auto offsets = Member<arrow::Int64Array>(*kafka, "offset");
  const auto times = Member<arrow::TimestampArray>(*kafka, "timestamp");
  const auto lists = Member<arrow::ListArray>(*kafka, "headers");
  const auto header_keys = lists ? Member<arrow::BinaryArray>(*lists->values(), "key") : nullptr;
  const auto header_values =
      lists ? Member<arrow::BinaryArray>(*lists->values(), "value") : nullptr;
  std::string headers;
  for (int32_t row = 0; row < batch->num_rows(); ++row) {
    if (kafka->IsNull(row) || BytesOf(clusters, row) != cluster || BytesOf(topics, row) != topic ||
        partitions->IsNull(row) || offsets->IsNull(row))
      continue;
    headers.clear();
    for (int32_t i = 0; lists && i < lists->value_length(row); ++i)
      kafka::AppendHeader(headers, header_keys->GetView(lists->value_offset(row) + i),
                          BytesOf(header_values, lists->value_offset(row) + i));
    visit(row, {partitions->Value(row), offsets->Value(row),
                times->IsValid(row) ? times->Value(row) / 1000 : -1, BytesOf(keys, row),
                BytesOf(values, row), headers});
  }
}

}  // namespace tarn::pipeline
