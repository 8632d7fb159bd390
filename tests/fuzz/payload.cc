#include <arrow/array.h>

#include "fuzz/targets.h"
#include "tarn/payload/cloud_event.h"
#include "tarn/payload/decoder.h"
#include "tarn/payload/json_shape.h"

namespace tarn::fuzz {
namespace {

// Twice, since a record that fails must leave the columns fit for the next.
void ReadRecord(const payload::WriterSchema& schema, const Type& type, std::string_view record) {
  const Type stored = payload::Pruned(type);
  payload::Column column = payload::Column::Struct(stored.fields);
  const payload::Reader read = schema.Bind(column);
  for (int turn = 0; turn < 2; ++turn) {
    const int64_t rows = column.size();
    try {
      read(record);
    } catch (const Error& error) {
      if (!payload::IsBadRecord(error)) std::abort();
      column.Truncate(rows);
    }
  }
  if (!column.Finish()->ValidateFull().ok()) std::abort();
}

void ReadJson(std::string_view record) {
  std::string headers;
  kafka::AppendHeader(headers, "content-type", "application/cloudevents+json");
  payload::CloudEvent::Of({.value = record, .headers = headers});
  payload::SchemaCache schemas({});
  payload::Decoder decoder(schemas, payload::Format::kJson);
  const payload::Payload found = decoder.Examine(record);
  payload::JsonShape shape(found.schema->type());
  shape.Add(found.body);
  ReadRecord(*found.schema, shape.Infer(), found.body);
}

}  // namespace

// A letter for the kind of schema, the schema, a zero and the record; or else a record of JSON.
void Payload(std::string_view input) {
  const size_t zero = input.find('\0');
  if (zero == 0 || zero == std::string_view::npos) return ReadJson(input);
  const kafka::RegisteredSchema registered{.text = std::string(input.substr(1, zero - 1))};
  const payload::SchemaPtr schema = Reading("the schema", [&] {
    return input[0] == 'A'   ? payload::CompileAvro(registered)
           : input[0] == 'P' ? payload::CompileProtobuf(registered, std::vector<int64_t>{0})
                             : payload::CompileJsonSchema(registered);
  });
  ReadRecord(*schema, schema->type(), input.substr(zero + 1));
}

}  // namespace tarn::fuzz
