#include "tarn/payload/json_shape.h"

#include <unordered_map>

#include "tarn/base/calendar.h"
#include "tarn/payload/json_parser.h"
#include "tarn/payload/writer_schema.h"

namespace tarn::payload {

namespace {

constexpr int kMostJsonFields = 2000;

enum Seen : unsigned {
  kSeenBoolean = 1,
  kSeenLong = 2,
  kSeenWideLong = 4,
  kSeenBigInteger = 8,
  kSeenFraction = 16,
  kSeenText = 32,
  kSeenDate = 64,
  kSeenLocalTime = 128,
  kSeenZonedTime = 256,
  kSeenArray = 512,
  kSeenObject = 1024,
};

struct Shape {
  std::string name;
  Type known;  // Without its fields. The unknown type if there is no column.
  unsigned seen = 0;
  std::vector<Shape> members;
  std::vector<Shape> items;  // One, of a list or a map.
  std::unordered_map<std::string, size_t> by_name;
};

Shape ShapeOf(const std::string& name, const Type& type, int& count) {
  ++count;
  Shape shape{name, {type.id, type.width, type.scale}};
  if (type.id == TypeId::kList || type.id == TypeId::kMap)
    shape.items = {ShapeOf("", type.fields.back().type, count)};
  if (type.id == TypeId::kMap) shape.known.fields = {type.fields[0]};
  for (size_t i = 0; type.id == TypeId::kStruct && i < type.fields.size(); ++i) {
    shape.by_name[Lower(type.fields[i].name)] = i;
    shape.members.push_back(ShapeOf(type.fields[i].name, type.fields[i].type, count));
  }
  return shape;
}

Seen KindOfNumber(std::string_view text) {
  if (const auto whole = ParseNumber<int64_t>(text))
    return *whole > int64_t{1} << 53 || *whole < -(int64_t{1} << 53) ? kSeenWideLong : kSeenLong;
  const std::string_view digits = text.substr(0, text.find_first_of("eE"));
  if (text.find_first_of(".eE") == std::string_view::npos)
    return text.size() <= kMaxDecimalPrecision ? kSeenBigInteger : kSeenText;
  // No program prints a double with more digits, so these are meant exactly.
  const size_t first = std::min(digits.find_first_of("123456789"), digits.size());
  return digits.find_last_of("123456789") + 1 > first + 18 ? kSeenText : kSeenFraction;
}

// Only ISO 8601 counts as a date or time.
Seen KindOfText(std::string_view text) {
  const auto moment =
      text.size() >= 10 && text[4] == '-' && text[7] == '-' ? ParseMoment(text) : std::nullopt;
  if (!moment || moment->nanos % 1000 != 0) return kSeenText;
  return !moment->has_time ? kSeenDate : moment->has_zone ? kSeenZonedTime : kSeenLocalTime;
}

Type Inferred(const Shape& shape) {
  using enum TypeId;
  const auto is_only = [&](unsigned kinds) { return (shape.seen & ~kinds) == 0; };
  Type type = shape.known;
  if (type.id == kUnknown && shape.seen != 0) {
    type = is_only(kSeenLong | kSeenWideLong) ? Type{kLong}
           : is_only(kSeenLong | kSeenWideLong | kSeenBigInteger)
               ? Type::Decimal(kMaxDecimalPrecision, 0)
           : is_only(kSeenLong | kSeenFraction) ? Type{kDouble}
                                                : Type{kString};
    for (const auto& [kind, id] : {std::pair(kSeenBoolean, kBoolean),
                                   {kSeenDate, kDate},
                                   {kSeenLocalTime, kTimestamp},
                                   {kSeenZonedTime, kTimestampTz},
                                   {kSeenArray, kList},
                                   {kSeenObject, kStruct}}) {
      if (is_only(kind)) type = {id};
    }
  }
  if (type.id == kList) return Type::List(shape.items.empty() ? Type() : Inferred(shape.items[0]));
  if (type.id == kMap) return Type::Map(type.fields[0].type, Inferred(shape.items[0]));
  for (size_t i = 0; type.id == kStruct && i < shape.members.size(); ++i)
    type.fields.push_back({.name = shape.members[i].name, .type = Inferred(shape.members[i])});
  return type;
}

}  // namespace

struct JsonShape::State {
  // `shape` is null where there is nothing to learn.
  void Walk(JsonValue value, Shape* shape, int depth) {
    if (depth > kDeepest) throw Invalid("the record has over {} levels", kDeepest);
    const bool is_open = shape != nullptr && shape->known.id == TypeId::kUnknown;
    const auto note = [&](Seen kind) {
      if (!is_open || (shape->seen & kind) != 0) return;
      has_news = true;
      if (learns) shape->seen |= kind;
    };
    const auto takes = [&](TypeId type) {
      return is_open || (shape != nullptr && shape->known.id == type);
    };
    switch (value.type()) {
      case JsonKind::boolean: value.get_bool().value(); return note(kSeenBoolean);
      case JsonKind::number:
        if (is_open) note(KindOfNumber(Trim(value.raw_json_token())));
        value.get_double().value();
        return;
      case JsonKind::string: {
        const std::string_view text = value.get_string();
        if (is_open && (shape->seen & kSeenText) == 0) note(KindOfText(text));
        return;
      }
      case JsonKind::array:
        note(kSeenArray);
        if (is_open && learns) shape->items.resize(1);
        for (auto item : value.get_array())
          Walk(item.value(),
               takes(TypeId::kList) && !shape->items.empty() ? shape->items.data() : nullptr,
               depth + 1);
        return;
      case JsonKind::object:
        note(kSeenObject);
        for (size_t guess = 0; simdjson::ondemand::field member : value.get_object()) {
          const std::string_view name = member.unescaped_key(false);
          Walk(member.value(),
               takes(TypeId::kStruct) ? Member(*shape, name, guess)
               : takes(TypeId::kMap)  ? shape->items.data()
                                      : nullptr,
               depth + 1);
        }
        return;
      default:
        if (!value.is_null()) throw Invalid("the record is not valid JSON");
    }
  }

  Shape* Member(Shape& object, std::string_view name, size_t& guess) {
    if (guess < object.members.size() && object.members[guess].name == name)
      return &object.members[guess++];
    if (const auto found = object.by_name.find(Lower(name)); found != object.by_name.end()) {
      guess = found->second;
      return &object.members[guess++];
    }
    if (name.empty() || name.contains('\0'))
      throw Invalid("the record has a field whose name cannot be a column's");
    has_news = true;
    if (!learns) return nullptr;
    if (++fields > kMostJsonFields)
      throw Unsupported("the records have over {} different fields, such as \"{}\"",
                        kMostJsonFields, name)
          .Hint("if an object has data for keys, add a map or string column for it");
    object.by_name[Lower(name)] = object.members.size();
    return &object.members.emplace_back(std::string(name));
  }

  JsonParser parser;
  int fields = 0;
  Shape root;
  bool learns = false;
  bool has_news = false;
};

JsonShape::JsonShape(const Type& known) : state_(std::make_unique<State>()) {
  state_->root = ShapeOf("", known, state_->fields);
}

JsonShape::~JsonShape() = default;

void JsonShape::Add(std::string_view text) {
  State& state = *state_;
  state.has_news = false;
  for (const bool learns : {false, true}) {
    state.learns = learns;
    if (!learns || state.has_news)
      state.parser.Parse(text, [&](JsonValue value) { state.Walk(value, &state.root, 0); });
  }
}

Type JsonShape::Infer() const { return Inferred(state_->root); }

}  // namespace tarn::payload
