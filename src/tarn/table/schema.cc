#include "tarn/table/schema.h"

#include <algorithm>
#include <array>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

bool Descend(std::span<const Field> fields, FieldId id, std::vector<const Field*>& ancestry) {
  for (const Field& field : fields) {
    if (field.id != id && field.type.fields.empty()) continue;
    ancestry.push_back(&field);
    if (field.id == id || Descend(field.type.fields, id, ancestry)) return true;
    ancestry.pop_back();
  }
  return false;
}

std::string NameInType(const std::string& name) {
  const bool plain = !name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, [](char c) {
    return IsLetter(c) || IsDigit(c) || c == '_';
  });
  return plain ? name : Quote(name, '`');
}

}  // namespace

Type Type::Decimal(int precision, int scale) { return {TypeId::kDecimal, precision, scale}; }

Type Type::Struct(std::vector<Field> fields) {
  return {.id = TypeId::kStruct, .fields = std::move(fields)};
}

Type Type::List(Type element) {
  return {.id = TypeId::kList, .fields = {{.name = "element", .type = std::move(element)}}};
}

Type Type::Map(Type key, Type value) {
  return {.id = TypeId::kMap,
          .fields = {{.name = "key", .type = std::move(key), .required = true},
                     {.name = "value", .type = std::move(value)}}};
}

int64_t Type::ticks_per_second() const { return has_nanos() ? kNanosPerSecond : kMicrosPerSecond; }

bool Type::operator==(const Type&) const = default;

std::vector<const Field*> Schema::Ancestry(FieldId field) const {
  std::vector<const Field*> ancestry;
  Descend(fields, field, ancestry);
  return ancestry;
}

const Field* Schema::Find(FieldId field) const {
  const auto ancestry = Ancestry(field);
  return ancestry.empty() ? nullptr : ancestry.back();
}

const Field* Schema::Find(std::span<const std::string> path) const {
  const Field* field = nullptr;
  for (const std::string& name : path) {
    field = FindByName(field == nullptr ? fields : field->type.fields, name);
    if (field == nullptr) break;
  }
  return field;
}

const Field& Schema::Get(std::span<const std::string> path) const {
  if (const Field* field = Find(path)) return *field;
  std::vector<std::string> names;
  ForEachField(fields, [&](const Field& field) { names.push_back(Join(PathOf(field.id), ".")); });
  const std::string name = Join(path, ".");
  throw NotFound("there is no column \"{}\"", name)
      .Hint("did you mean \"{}\"?", Nearest(name, names));
}

FieldPath Schema::PathOf(FieldId field) const {
  FieldPath path;
  for (const Field* step : Ancestry(field)) path.push_back(step->name);
  return path;
}

bool Schema::IsScalar(FieldId field) const {
  const auto ancestry = Ancestry(field);
  return !ancestry.empty() && !ancestry.back()->type.is_nested() &&
         std::all_of(ancestry.begin(), ancestry.end() - 1,
                     [](const Field* step) { return step->type.id == TypeId::kStruct; });
}

const Field* FindByName(std::span<const Field> fields, std::string_view name) {
  const Field* found = nullptr;
  for (const Field& field : fields) {
    if (field.name == name) return &field;
    if (found == nullptr && EqualsIgnoreCase(field.name, name)) found = &field;
  }
  return found;
}

void ForEachField(std::span<const Field> fields, const std::function<void(const Field&)>& visit) {
  for (const Field& field : fields) {
    visit(field);
    ForEachField(field.type.fields, visit);
  }
}

void AssignFieldIds(std::span<Field> fields, FieldId& last_id) {
  for (Field& field : fields) field.id = ++last_id;
  for (Field& field : fields) AssignFieldIds(field.type.fields, last_id);
}

bool CanPromote(const Type& from, const Type& to) {
  if (from.id == TypeId::kDecimal && to.id == TypeId::kDecimal) {
    return from.scale == to.scale && from.width <= to.width;
  }
  if (from.id == TypeId::kInt && to.id == TypeId::kInt)
    return to.width == 0 || (from.width != 0 && from.width <= to.width);
  return from == to || (from.id == TypeId::kInt && to.id == TypeId::kLong) ||
         (from.id == TypeId::kFloat && to.id == TypeId::kDouble);
}

std::string ToString(const Type& type) {
  constexpr std::array kNames = {
      "boolean", "int",       "bigint",      "float",        "double",         "decimal", "date",
      "time",    "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns", "string",  "uuid",
      "fixed",   "binary",    "unknown",     "struct",       "array",          "map"};
  if (type.id == TypeId::kForeign) return type.foreign_name;
  if (type.id == TypeId::kDecimal) return fmt::format("decimal({},{})", type.width, type.scale);
  if (type.id == TypeId::kInt && type.width != 0) return type.width == 8 ? "tinyint" : "smallint";
  if (type.id == TypeId::kFixed) return fmt::format("fixed({})", type.width);
  std::string name = kNames[static_cast<size_t>(type.id)];
  if (!type.is_nested()) return name;
  std::vector<std::string> parts;
  parts.reserve(type.fields.size());
  for (const Field& field : type.fields) {
    parts.push_back((type.id == TypeId::kStruct ? NameInType(field.name) + ": " : "") +
                    ToString(field.type));
  }
  return fmt::format("{}<{}>", name, Join(parts, ", "));
}

namespace hidden {

Field ChangeType() {
  return {.id = kChangeType,
          .name = "_change_type",
          .type = {TypeId::kString},
          .stored = {.has_id = false, .is_found_by_name = true}};
}

std::vector<Field> WithLineage(std::vector<Field> fields) {
  fields.push_back(Field{kRowId, "_row_id", Type{TypeId::kLong}});
  fields.push_back(Field{kLastUpdated, "_last_updated_sequence_number", Type{TypeId::kLong}});
  return fields;
}

}  // namespace hidden

}  // namespace tarn
