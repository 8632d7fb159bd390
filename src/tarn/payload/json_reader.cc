#include "tarn/payload/json_reader.h"

#include "tarn/base/crypto.h"
#include "tarn/payload/json_parser.h"
#include "tarn/table/value_codec.h"

namespace tarn::payload {

namespace {

Error NotOfType(const Column& column, std::string_view text) {
  return Invalid(
      "\"{}\": {} is not a value of type {}", column.path(), FirstCodePoints(text, 60),
      column.type().is_nested() ? Split(ToString(column.type()), '<')[0] : ToString(column.type()));
}

void ReadJsonString(std::string_view text, Column& out, const JsonHints& hints) {
  const TypeId type = out.type().id;
  if (type == TypeId::kString) return out.AddText(text);
  if (hints.is_base64 && (type == TypeId::kBinary || type == TypeId::kDecimal)) {
    const auto bytes = FromBase64(text);
    if (!bytes) throw Invalid("\"{}\": the text is not base64", out.path());
    return type == TypeId::kDecimal ? out.AddDecimalBytes(*bytes) : out.AddBytes(*bytes);
  }
  if (type == TypeId::kBinary) return out.AddText(text);
  const auto value = FromRecordText(out.type(), text);
  if (!value) throw NotOfType(out, Quote(text, '"'));
  out.Add(*value);
}

void ReadJsonNumber(std::string_view text, Column& out, const JsonHints& hints) {
  const Type& type = out.type();
  const auto whole = ParseNumber<int64_t>(text);
  if (whole && hints.unit && hints.unit->type == type.id) return hints.unit->AddTo(out, *whole);
  if (type.id == TypeId::kInt || type.id == TypeId::kLong) {
    if (whole) return out.AddLong(*whole);
    // Such as 5.0 or 1E+2.
    const auto exact = FromText(Type::Decimal(18, 0), text);
    if (exact) return out.AddLong(static_cast<int64_t>(exact->as<Int128>()));
  } else if (type.is_floating() || type.id == TypeId::kDecimal) {
    const auto value = FromText(type, text);
    const bool is_rounded = value && type.is_floating() && text.size() > 15 &&
                            text.find_first_of(".eE") == std::string_view::npos &&
                            fmt::format("{:.0f}", value->as<double>()) != text;
    if (value && !is_rounded) return out.Add(*value);
  }
  throw NotOfType(out, text);
}

void ReadJson(JsonValue value, Column& out, const JsonHints& hints) {
  static const JsonHints kNone;
  const JsonKind kind = value.type();
  const TypeId type = out.type().id;
  const JsonHints& item_hints = hints.items.empty() ? kNone : hints.items[0];
  if (kind == JsonKind::null && value.is_null()) return out.AddNull();
  if (kind == JsonKind::string) return ReadJsonString(value.get_string(), out, hints);
  if (type == TypeId::kString || type == TypeId::kBinary) return out.AddText(RawJson(value));
  if (kind == JsonKind::number) return ReadJsonNumber(RawJson(value), out, hints);
  if (kind == JsonKind::boolean && type == TypeId::kBoolean) return out.AddBool(value.get_bool());
  if (kind == JsonKind::array && type == TypeId::kList) {
    for (auto item : value.get_array()) ReadJson(item.value(), out.children()[0], item_hints);
  } else if (kind == JsonKind::object && type == TypeId::kMap) {
    for (simdjson::ondemand::field member : value.get_object()) {
      ReadJsonString(member.unescaped_key(false), out.children()[0], kNone);
      ReadJson(member.value(), out.children()[1], item_hints);
    }
  } else if (kind == JsonKind::object && type == TypeId::kStruct) {
    for (size_t guess = 0; simdjson::ondemand::field member : value.get_object()) {
      const std::string_view name = member.unescaped_key(false);
      Column* column = out.Find(name, guess);
      if (column == nullptr) continue;
      guess = column - out.children().data() + 1;
      const auto own = hints.members.find(name);
      ReadJson(member.value(), *column, own != hints.members.end() ? own->second : kNone);
    }
  } else {
    throw NotOfType(out, RawJson(value));
  }
  out.End();
}

class JsonWriterSchema final : public WriterSchema {
 public:
  JsonWriterSchema(Type type, JsonHints hints) : type_(std::move(type)), hints_(std::move(hints)) {}

  Type type() const override { return type_; }
  Reader Bind(Column& column) const override {
    return [this, &column, parser = std::make_shared<JsonParser>()](std::string_view text) {
      parser->Parse(text, [&](JsonValue value) { ReadJson(value, column, hints_); });
    };
  }

 private:
  Type type_;
  JsonHints hints_;
};

}  // namespace

SchemaPtr MakeJsonSchema(Type type, JsonHints hints) {
  return std::make_shared<JsonWriterSchema>(std::move(type), std::move(hints));
}

SchemaPtr PlainJson() { return MakeJsonSchema({TypeId::kStruct}); }

}  // namespace tarn::payload
