#include "tarn/engine/exact_casts.h"

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_types.h"

namespace tarn {
namespace {

std::string ExactCast(const Field& stored, const Field& wanted, std::string_view place) {
  const std::string column = Quote(stored.name, '"');
  std::string cast = fmt::format("CAST({} AS {})", column, SqlType(wanted.type));
  if (SqlType(stored.type) == SqlType(wanted.type)) return cast;
  return fmt::format("CASE WHEN {} THEN error(concat({}, {}, {}::VARCHAR, {})) ELSE {} END",
                     IsLossy(column, stored.type, wanted.type), place,
                     Quote(fmt::format("column \"{}\": ", stored.name), '\''), column,
                     Quote(" does not fit the type " + ToString(wanted.type), '\''), cast);
}

// Text has many spellings for a value, so it cannot be converted back and compared.
std::string SaysMore(const std::string& text, const std::string& cast, const Type& to) {
  const auto has_digits_after = [&](int places) {
    return fmt::format(R"(regexp_matches({}, '\.\d{{{}}}\d*[1-9]\d*([^eE\d]|$)'))", text, places);
  };
  const auto differs_as = [&](const char* wider) {
    return fmt::format("TRY_CAST({0} AS {2}) <> TRY_CAST({1}::VARCHAR AS {2})", text, cast, wider);
  };
  if (to.id == TypeId::kInt || to.id == TypeId::kLong || to.id == TypeId::kDecimal)
    return has_digits_after(to.scale) + " OR " + differs_as("DOUBLE");
  if (to.id == TypeId::kDate) return differs_as("TIMESTAMP");
  if (to.id == TypeId::kTime) return has_digits_after(6);
  if (to.is_timestamp())
    return has_digits_after(to.has_nanos() ? 9 : 6) + " OR " + differs_as("TIMESTAMPTZ");
  return "false";
}

// The same lists, maps and structs, with text in every other place.
Type OfText(Type type) {
  if (!type.is_nested()) return {TypeId::kString};
  for (Field& field : type.fields) field.type = OfText(field.type);
  return type;
}

std::string LosesInside(const std::string& value, const Type& from, const Type& to) {
  if (from.id == TypeId::kString) {
    const Type parsed = OfText(to);
    return LosesInside(fmt::format("TRY_CAST({} AS {})", value, SqlType(parsed)), parsed, to);
  }
  std::vector<std::string> losses;
  if (from.id == TypeId::kStruct) {
    for (const Field& field : from.fields) {
      const std::string part =
          fmt::format("struct_extract({}, {})", value, Quote(field.name, '\''));
      const Field* match =
          to.id == TypeId::kMap ? &to.fields.at(1) : FindByName(to.fields, field.name);
      losses.push_back(match != nullptr ? IsLossy(part, field.type, match->type)
                                        : part + " IS NOT NULL");
    }
  } else {
    const std::array lists = {from.id == TypeId::kList ? value : "map_keys(" + value + ")",
                              "map_values(" + value + ")"};
    for (size_t i = 0; i < from.fields.size(); ++i)
      losses.push_back(fmt::format("list_contains(list_transform({}, lambda _tarn_item: {}), true)",
                                   lists.at(i),
                                   IsLossy("_tarn_item", from.fields[i].type, to.fields[i].type)));
  }
  return "(" + Join(losses, ") OR (") + ")";
}

}  // namespace

std::string SqlType(const Type& type) { return DuckType(type).ToString(); }

std::string IsLossy(const std::string& value, const Type& from, const Type& to) {
  if (SqlType(from) == SqlType(to)) return "false";
  const std::string cast = fmt::format("TRY_CAST({} AS {})", value, SqlType(to));
  const bool has_parts = (from.is_nested() && from.id == to.id) ||
                         (from.id == TypeId::kStruct && to.id == TypeId::kMap);
  // DuckDB has no cast from a timestamp with a zone to one with nanoseconds.
  if (from.id != TypeId::kString && !has_parts)
    return fmt::format("TRY_CAST({}{} AS {}) IS DISTINCT FROM {}", cast,
                       from.has_nanos() && to.has_zone() ? "::TIMESTAMP" : "", SqlType(from),
                       value);
  return fmt::format("{} IS NOT NULL AND ({} IS NULL OR coalesce({}, false))", value, cast,
                     to.is_nested() ? LosesInside(value, from, to) : SaysMore(value, cast, to));
}

std::string ExactColumns(std::span<const Field> stored, std::span<const Field> wanted,
                         std::string_view place) {
  std::vector<std::string> outputs;
  for (const Field& column : wanted) {
    const Field* match = FindByName(stored, column.name);
    outputs.push_back(fmt::format(
        "{} AS {}",
        match != nullptr ? ExactCast(*match, column, place)
                         : fmt::format("CAST({} AS {})",
                                       DuckValue(column.type, column.write_default).ToSQLString(),
                                       SqlType(column.type)),
        Quote(column.name, '"')));
  }
  return Join(outputs, ", ");
}

}  // namespace tarn
