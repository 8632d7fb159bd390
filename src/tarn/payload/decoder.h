#pragma once

// Finds the schema of a record's key or value, by Confluent's framing or from the JSON itself.

#include <map>
#include <mutex>
#include <string>

#include "tarn/base/error.h"
#include "tarn/payload/writer_schema.h"

namespace tarn::payload {

enum class Format { kJson, kAvro, kProtobuf, kBytes };

// The schemas of one registry, which never change once they have an id. Thread-safe.
class SchemaCache {
 public:
  explicit SchemaCache(kafka::RegistrySettings registry) : registry_(std::move(registry)) {}

  struct Entry {
    Format format = Format::kJson;
    kafka::RegisteredSchema registered;
  };
  // Throws as FetchSchema does.
  std::shared_ptr<const Entry> Find(int32_t id);
  // Throws kUnsupported if the schema is unusable.
  SchemaPtr Compiled(int32_t id, const std::vector<int64_t>& indexes);

 private:
  kafka::RegistrySettings registry_;
  std::mutex mutex_;
  std::map<int32_t, std::shared_ptr<const Entry>> entries_;
  std::map<std::pair<int32_t, std::vector<int64_t>>, SchemaPtr> compiled_;
};

struct Payload {
  const WriterSchema* schema = nullptr;
  std::string_view body;
};

// Whether the error is the fault of one record, and not of its schema or the registry.
bool IsBadRecord(const Error& error);

// What a JSON string says. Throws kInvalidInput if it is none.
std::string Unquoted(std::string_view json);

// For one batch of records, on one thread.
class Decoder {
 public:
  // Without a format it takes whichever a payload has, as for keys.
  Decoder(SchemaCache& schemas, std::optional<Format> format);
  ~Decoder();

  // The payload is good for as long as `bytes` and this decoder are.
  Payload Examine(std::string_view bytes);
  // Adds one row to the struct, which must stay where it is. After a failure, truncate it.
  void Read(const Payload& payload, Column& column);

 private:
  Payload Framed(std::string_view bytes);
  Payload Json(std::string_view text);

  SchemaCache& schemas_;
  std::optional<Format> format_;
  SchemaPtr plain_ = PlainJson();
  std::map<int32_t, Format> formats_;
  std::map<int32_t, Error> unknown_;
  // By a record's frame, or by the text of its Connect schema.
  std::map<std::string, SchemaPtr, std::less<>> seen_;
  std::map<std::pair<const WriterSchema*, Column*>, Reader> readers_;
  std::unique_ptr<class JsonParser> parser_;
};

}  // namespace tarn::payload
