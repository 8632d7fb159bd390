#include "tarn/payload/proto_wire.h"

#include <map>

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "tarn/base/bytes.h"
#include "tarn/base/calendar.h"
#include "tarn/table/value_codec.h"

namespace tarn::payload {

namespace {

// The fields numbered from 1 to 4.
std::array<ProtoWire::Item, 4> FirstFields(std::string_view bytes) {
  std::array<ProtoWire::Item, 4> fields{};
  for (ProtoWire in(bytes); !in.done();) {
    if (const ProtoWire::Item item = in.Next(); item.number <= fields.size())
      fields[item.number - 1] = item;
  }
  return fields;
}

void ReadTimestamp(std::string_view bytes, Column& out) {
  const auto fields = FirstFields(bytes);
  const auto nanos = static_cast<int32_t>(fields[1].bits);
  const auto ticks =
      Moment{static_cast<int64_t>(fields[0].bits), nanos - nanos % 1000}.Ticks(kMicrosPerSecond);
  if (!ticks) throw Invalid("\"{}\": the time is out of range", out.path());
  out.AddLong(*ticks);
}

void ReadDate(std::string_view bytes, Column& out) {
  const auto fields = FirstFields(bytes);
  const auto part = [&](size_t i) {
    return static_cast<int>(std::min<uint64_t>(fields[i].bits, 10'000));
  };
  const auto days = DaysSinceEpoch(part(0), part(1), part(2));
  if (!days && !bytes.empty())
    throw Invalid("\"{}\": {}-{}-{} is not a whole date", out.path(), part(0), part(1), part(2));
  out.Add(Value::OrNull(days));
}

void ReadTimeOfDay(std::string_view bytes, Column& out) {
  const auto fields = FirstFields(bytes);
  const auto part = [&](size_t i) { return int64_t{static_cast<int32_t>(fields[i].bits)}; };
  out.AddLong(((part(0) * 60 + part(1)) * 60 + part(2)) * kMicrosPerSecond + part(3) / 1000);
}

// Each value has its own scale, so only text holds them all.
void ReadDecimal(std::string_view bytes, Column& out) {
  const auto fields = FirstFields(bytes);
  const auto scale = static_cast<int32_t>(fields[2].bits);
  const bool is_plain = scale >= 0 && scale <= kMaxDecimalPrecision;
  const Type type = Type::Decimal(kMaxDecimalPrecision, is_plain ? scale : 0);
  const Value value = fields[0].bytes.empty() ? Value(Int128{0}) : FromBytes(type, fields[0].bytes);
  if (value.is_null()) throw Invalid("\"{}\": the decimal has too many digits", out.path());
  out.AddText(ToText(type, value) + (is_plain ? "" : fmt::format("E{}", -int64_t{scale})));
}

template <typename Message>
void ReadAsJson(std::string_view bytes, Column& out) {
  Message message;
  std::string json;
  if (!message.ParseFromString(bytes) ||
      !google::protobuf::util::MessageToJsonString(message, &json).ok())
    throw Invalid("\"{}\" holds no JSON value", out.path());
  out.AddText(json);
}

}  // namespace

std::string_view ProtoWire::Take(uint64_t size) {
  if (size > rest_.size()) throw Corrupt("the Protobuf message is cut short");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

uint64_t ProtoWire::Number(Kind kind) {
  if (kind == kFixed32) return LoadLittle<uint32_t>(&Take(4)[0]);
  if (kind == kFixed64) return LoadLittle<uint64_t>(&Take(8)[0]);
  uint64_t bits = 0;
  for (int shift = 0; shift < 70; shift += 7) {
    const auto byte = static_cast<uint8_t>(Take(1)[0]);
    bits |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return bits;
  }
  throw Corrupt("a Protobuf number is too long");
}

ProtoWire::Item ProtoWire::Next(int depth) {
  const uint64_t tag = Number(kVarint);
  if (tag < 8 || (tag & 7) > kFixed32 || depth > 100 || ((tag & 7) == kGroupEnd && depth == 0))
    throw Corrupt("the bytes are not a Protobuf message");
  Item item{tag >> 3, static_cast<Kind>(tag & 7)};
  if (item.kind == kBytes) {
    item.bytes = Take(Number(kVarint));
  } else if (item.kind == kGroup) {
    const std::string_view start = rest_;
    do {
      item.bytes = start.substr(0, start.size() - rest_.size());
    } while (Next(depth + 1).kind != kGroupEnd);
  } else if (item.kind != kGroupEnd) {
    item.bits = Number(item.kind);
  }
  return item;
}

const WellKnown* WellKnown::Find(std::string_view full_name) {
  static const std::map<std::string_view, WellKnown> kMessages = {
      {"google.protobuf.Timestamp", {TypeId::kTimestampTz, ReadTimestamp}},
      {"google.protobuf.Struct", {TypeId::kString, ReadAsJson<google::protobuf::Struct>}},
      {"google.protobuf.Value", {TypeId::kString, ReadAsJson<google::protobuf::Value>}},
      {"google.protobuf.ListValue", {TypeId::kString, ReadAsJson<google::protobuf::ListValue>}},
      {"google.type.Date", {TypeId::kDate, ReadDate}},
      {"google.type.TimeOfDay", {TypeId::kTime, ReadTimeOfDay}},
      {"confluent.type.Decimal", {TypeId::kString, ReadDecimal}},
  };
  const auto found = kMessages.find(full_name);
  return found != kMessages.end() ? &found->second : nullptr;
}

}  // namespace tarn::payload
