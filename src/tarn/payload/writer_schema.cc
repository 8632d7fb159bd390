#include "tarn/payload/writer_schema.h"

#include <map>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/table/schema_evolution.h"
#include "tarn/table/value_codec.h"

namespace tarn::payload {

std::optional<TimeUnit> TimeUnit::Named(std::string_view name) {
  using enum TypeId;
  static const std::map<std::string_view, TimeUnit> kUnits = {
      {"date", {kDate}},
      {"time-millis", {kTime, 1000}},
      {"time-micros", {kTime}},
      {"timestamp-millis", {kTimestampTz, 1000}},
      {"timestamp-micros", {kTimestampTz}},
      {"timestamp-nanos", {kTimestampTz, 1, 1000}},
      {"local-timestamp-millis", {kTimestamp, 1000}},
      {"local-timestamp-micros", {kTimestamp}},
      {"local-timestamp-nanos", {kTimestamp, 1, 1000}},
      {"org.apache.kafka.connect.data.Date", {kDate}},
      {"org.apache.kafka.connect.data.Time", {kTime, 1000}},
      {"org.apache.kafka.connect.data.Timestamp", {kTimestampTz, 1000}},
      {"io.debezium.time.Date", {kDate}},
      {"io.debezium.time.Time", {kTime, 1000}},
      {"io.debezium.time.MicroTime", {kTime}},
      {"io.debezium.time.NanoTime", {kTime, 1, 1000}},
      {"io.debezium.time.Timestamp", {kTimestamp, 1000}},
      {"io.debezium.time.MicroTimestamp", {kTimestamp}},
      {"io.debezium.time.NanoTimestamp", {kTimestamp, 1, 1000}},
  };
  const auto found = kUnits.find(name);
  return found != kUnits.end() ? std::optional(found->second) : std::nullopt;
}

void TimeUnit::AddTo(Column& column, int64_t count) const {
  int64_t scaled = 0;
  if (__builtin_mul_overflow(count, multiplier, &scaled))
    throw Invalid("\"{}\": the time {} is out of range", column.path(), count);
  column.AddLong(divisor == 1 ? scaled : FloorDiv(scaled, divisor));
}

void TypeBudget::Spend(int depth) {
  if (depth > kDeepest || ++fields_ > 20'000)
    throw Unsupported("it has over 20,000 fields, or over {} levels", kDeepest);
}

std::optional<Value> FromRecordText(const Type& type, std::string_view text) {
  if (!type.is_timestamp()) return FromText(type, text);
  auto moment = ParseMoment(text);
  if (moment && !type.has_nanos()) moment->nanos -= moment->nanos % 1000;
  return moment ? moment->Ticks(type.ticks_per_second()) : std::nullopt;
}

Type Pruned(Type type) {
  for (Field& field : type.fields) field.type = Pruned(std::move(field.type));
  const bool has_lost = std::erase_if(type.fields, std::not_fn(IsStored)) > 0;
  return type.is_nested() && (type.id == TypeId::kStruct ? type.fields.empty() : has_lost) ? Type()
                                                                                           : type;
}

void RequireFit(const Column& column, const Type& written) {
  if (written.is_nested() ? written.id != column.type().id : !CanHold(column.type(), written))
    throw Invalid("\"{}\" is of type {} in the table, and {} in the record", column.path(),
                  ToString(column.type()), ToString(written));
}

}  // namespace tarn::payload
