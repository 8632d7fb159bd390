#pragma once

// The schema that a record was written with, compiled for reading it into columns.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "tarn/kafka/registry.h"
#include "tarn/payload/column.h"

namespace tarn::payload {

inline constexpr int kDeepest = 30;  // Levels of nesting.
inline constexpr std::string_view kZonedTimestamp = "io.debezium.time.ZonedTimestamp";

// Adds one row to the struct that it was made for. Throws kInvalidInput or kCorrupt on bad bytes.
using Reader = std::function<void(std::string_view)>;

// Immutable and thread-safe.
class WriterSchema {
 public:
  virtual ~WriterSchema() = default;
  // A struct, whose fields have no ids. A schema that is no record has the one field `value`.
  virtual Type type() const = 0;
  // Fields that `column` lacks are skipped. The reader refers to this schema and to the column.
  virtual Reader Bind(Column& column) const = 0;
};
using SchemaPtr = std::shared_ptr<const WriterSchema>;

// Each throws if the schema is wrong or too large.
SchemaPtr CompileAvro(const kafka::RegisteredSchema& schema);
// `indexes` lead to one message of the file.
SchemaPtr CompileProtobuf(const kafka::RegisteredSchema& schema, std::span<const int64_t> indexes);
SchemaPtr CompileJsonSchema(const kafka::RegisteredSchema& schema);
// What Kafka Connect's JSON converter sends with each record.
SchemaPtr CompileConnectSchema(std::string_view json);
// It declares no field.
SchemaPtr PlainJson();

// A date or time that is written as a whole number.
struct TimeUnit {
  // By its name in Avro, Kafka Connect or Debezium.
  static std::optional<TimeUnit> Named(std::string_view name);
  void AddTo(Column& column, int64_t count) const;

  TypeId type = TypeId::kLong;
  int64_t multiplier = 1;
  int64_t divisor = 1;
};

// Stops a schema that reuses its parts from growing without bound.
class TypeBudget {
 public:
  void Spend(int depth);

 private:
  int fields_ = 0;
};

// Like FromText, but a timestamp loses what is finer than its type.
std::optional<Value> FromRecordText(const Type& type, std::string_view text);
// Without the fields that hold nothing, such as empty structs. The unknown type if none is left.
Type Pruned(Type type);
// Throws unless the column has the kind of `written`, or can hold every such primitive.
void RequireFit(const Column& column, const Type& written);

}  // namespace tarn::payload
