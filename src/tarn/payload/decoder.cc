#include "tarn/payload/decoder.h"

#include "tarn/avro/binary.h"
#include "tarn/payload/json_parser.h"

namespace tarn::payload {

namespace {

constexpr size_t kFrameSize = 5;  // A zero, and the schema's id.
constexpr std::array kFormatNames = {"JSON", "AVRO", "PROTOBUF"};

}  // namespace

std::shared_ptr<const SchemaCache::Entry> SchemaCache::Find(int32_t id) {
  if (const std::scoped_lock lock(mutex_); entries_.contains(id)) return entries_[id];
  if (registry_.url.empty())
    throw Invalid("the record names schema {}, but the cluster has no schemaRegistry", id);
  kafka::RegisteredSchema registered = kafka::FetchSchema(registry_, id);
  const auto* name = std::ranges::find(kFormatNames, registered.type);
  if (name == kFormatNames.end())
    throw Unsupported("schema {} is of the unknown type {}", id, registered.type);
  const std::scoped_lock lock(mutex_);
  return entries_[id] = std::make_shared<Entry>(static_cast<Format>(name - kFormatNames.begin()),
                                                std::move(registered));
}

SchemaPtr SchemaCache::Compiled(int32_t id, const std::vector<int64_t>& indexes) {
  const std::pair key(id, indexes);
  if (const std::scoped_lock lock(mutex_); compiled_.contains(key)) return compiled_[key];
  const auto entry = Find(id);
  SchemaPtr schema;
  try {
    schema = entry->format == Format::kAvro   ? CompileAvro(entry->registered)
             : entry->format == Format::kJson ? CompileJsonSchema(entry->registered)
                                              : CompileProtobuf(entry->registered, indexes);
  } catch (const std::exception& failure) {
    if (const auto* error = dynamic_cast<const Error*>(&failure);
        error != nullptr && error->kind() == ErrorKind::kInvalidInput)
      throw;
    throw Unsupported("schema {} cannot be used: {}", id, failure.what())
        .Hint("the format `bytes` takes such records undecoded");
  }
  const std::scoped_lock lock(mutex_);
  return compiled_[key] = schema;
}

bool IsBadRecord(const Error& error) {
  return error.kind() == ErrorKind::kInvalidInput || error.kind() == ErrorKind::kCorrupt ||
         error.kind() == ErrorKind::kNotFound;
}

std::string Unquoted(std::string_view json) {
  std::string text;
  JsonParser().Parse(fmt::format("{{\"\":{}}}", json), [&](JsonValue object) {
    for (simdjson::ondemand::field member : object.get_object())
      text = member.value().get_string().value();
  });
  return text;
}

Decoder::Decoder(SchemaCache& schemas, std::optional<Format> format)
    : schemas_(schemas), format_(format), parser_(std::make_unique<JsonParser>()) {}

Decoder::~Decoder() = default;

Payload Decoder::Examine(std::string_view bytes) {
  if (bytes.size() >= kFrameSize && bytes[0] == 0) return Framed(bytes);
  if (format_.value_or(Format::kJson) != Format::kJson)
    throw Invalid("the record does not start with a zero and the id of a schema");
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  return Json(bytes);
}

Payload Decoder::Framed(std::string_view bytes) {
  const auto id = LoadBig<int32_t>(&bytes[1]);
  auto format = formats_.find(id);
  if (format == formats_.end()) {
    if (unknown_.contains(id)) throw Error(unknown_.at(id));
    // Each costs a request.
    if (unknown_.size() >= 1000)
      throw Unsupported("they name over 1,000 schemas that the registry lacks")
          .Hint("check the pipeline's format and the cluster's registry");
    try {
      format = formats_.emplace(id, schemas_.Find(id)->format).first;
    } catch (const Error& error) {
      if (IsBadRecord(error)) unknown_.emplace(id, error);
      throw;
    }
  }
  if (format_ && format->second != *format_)
    throw Invalid("the record has schema {} of type {}, which is not the pipeline's format", id,
                  kFormatNames[std::to_underlying(format->second)]);
  avro::Decoder in(bytes.substr(kFrameSize));
  std::vector<int64_t> indexes;
  if (format->second == Format::kProtobuf) {
    // They are written as Avro writes numbers, and none stands for the first message.
    for (int64_t count = in.Long(); count > 0; --count) indexes.push_back(in.Long());
    if (indexes.empty()) indexes.push_back(0);
  }
  const std::string_view frame = bytes.substr(0, bytes.size() - in.rest().size());
  auto known = seen_.find(frame);
  if (known == seen_.end()) known = seen_.emplace(frame, schemas_.Compiled(id, indexes)).first;
  return {known->second.get(), in.rest()};
}

// Kafka Connect's converter wraps each record as {"schema": ..., "payload": ...}.
Payload Decoder::Json(std::string_view text) {
  if (!text.substr(0, 16).contains("\"schema\"")) return {plain_.get(), text};
  std::map<std::string, std::string_view> members;
  parser_->Parse(text, [&](JsonValue object) {
    for (simdjson::ondemand::field member : object.get_object()) {
      const std::string name(member.unescaped_key(false).value());
      members[name] = parser_->Original(text, RawJson(member.value()));
    }
  });
  if (members.size() != 2 || !members.contains("payload") ||
      !members["schema"].contains("\"type\""))
    return {plain_.get(), text};
  auto known = seen_.find(members["schema"]);
  if (known == seen_.end())
    known = seen_
                .emplace(members["schema"],
                         Reading("the record's schema",
                                 [&] { return CompileConnectSchema(members["schema"]); }))
                .first;
  return {known->second.get(), members["payload"]};
}

void Decoder::Read(const Payload& payload, Column& column) {
  Reader& reader = readers_[{payload.schema, &column}];
  if (!reader) reader = payload.schema->Bind(column);
  reader(payload.body);
}

}  // namespace tarn::payload
