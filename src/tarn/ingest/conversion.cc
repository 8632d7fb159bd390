#include "tarn/ingest/conversion.h"

#include "tarn/base/text.h"
#include "tarn/ingest/number.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

std::optional<Value> ToNumber(const Type& type, std::string_view text, char mark) {
  const auto plain = PlainNumber(text, mark);
  if (!plain) return type.is_floating() && IsNonFinite(text) ? FromText(type, text) : std::nullopt;
  if (auto value = FromText(type, *plain);
      value || (type.id != TypeId::kInt && type.id != TypeId::kLong))
    return value;
  // Some programs write whole numbers as 5.0 or 1e3.
  const Type whole = Type::Decimal(kMaxDecimalPrecision, 0);
  const auto exact = FromText(whole, *plain);
  return exact ? FromText(type, ToText(whole, *exact)) : std::nullopt;
}

std::optional<Value> ToScalar(const Type& type, std::string_view text, const Spelling& spelling) {
  if (type.id >= TypeId::kInt && type.id <= TypeId::kDecimal)
    return ToNumber(type, text, spelling.decimal_mark);
  if (type.id == TypeId::kDate || type.is_timestamp()) {
    const auto moment = ParseMoment(text, spelling.date_order);
    if (!moment) return std::nullopt;
    if (type.is_timestamp()) return moment->Ticks(type.ticks_per_second());
    return moment->seconds % kSecondsPerDay == 0 && moment->nanos == 0
               ? std::optional<Value>(moment->seconds / kSecondsPerDay)
               : std::nullopt;
  }
  if (type.id == TypeId::kBoolean) {
    const std::string word = Lower(text);
    if (word == "1" || word == "t" || word == "y" || word == "yes") return true;
    if (word == "0" || word == "f" || word == "n" || word == "no") return false;
  }
  return FromText(type, text);
}

Error BadValue(const RawValue& raw, const Type& type, const std::string& column) {
  const std::string text(FirstCodePoints(raw.Spelling(), 60));
  const Error error =
      Invalid("column \"{}\": \"{}\" is not a value of type {}", column, text, ToString(type));
  const bool is_number = type.id >= TypeId::kInt && type.id <= TypeId::kDecimal;
  if (is_number && (ToNumber(type, Trim(raw.text), '.') || ToNumber(type, Trim(raw.text), ',')))
    return error.Hint("name the decimal mark with --decimal");
  if (is_number && (PlainNumber(text, '.') || PlainNumber(text, ',')))
    return error.Hint(
        "the type would lose digits; widen the column, or choose another with --type in a new "
        "table");
  for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
    if (ToScalar(type, Trim(raw.text), {.date_order = order}))
      return error.Hint("name the order of day and month with --date-order");
  }
  return error.Hint(
      "correct the value, or give --null {} if it stands for a missing one; --type sets the type "
      "in a new table",
      Quote(text, '\''));
}

Value Convert(const RawValue& raw, const Field& field, const Spelling& spelling,
              const ReadOptions& options, const std::string& prefix);

Value ConvertNested(const RawValue& raw, const Field& field, const Spelling& spelling,
                    const ReadOptions& options, const std::string& prefix) {
  const Type& type = field.type;
  const std::string path = prefix + field.name + ".";
  if (raw.kind != (type.id == TypeId::kList ? RawValue::kArray : RawValue::kObject))
    throw BadValue(raw, type, prefix + field.name);
  if (type.id == TypeId::kStruct)
    return ConvertMembers(raw.children, type.fields, spelling.children, options, path);
  Values parts;
  for (const RawValue& child : raw.children) {
    if (type.id == TypeId::kMap) {
      Value key = Convert({.kind = RawValue::kString, .text = child.name}, type.fields[0],
                          spelling.children[0], options, path);
      for (size_t i = 0; i < parts.size(); i += 2) {
        if (parts[i] == key)
          throw Invalid("column \"{}{}\": the key \"{}\" appears twice", prefix, field.name,
                        child.name);
      }
      parts.push_back(std::move(key));
    }
    parts.push_back(Convert(child, type.fields.back(), spelling.children.back(), options, path));
  }
  return parts;
}

Value Convert(const RawValue& raw, const Field& field, const Spelling& spelling,
              const ReadOptions& options, const std::string& prefix) {
  const Type& type = field.type;
  const bool is_text = type.id == TypeId::kString || type.id == TypeId::kBinary;
  const std::string_view text = Trim(raw.text);
  const bool is_scalar = raw.kind < RawValue::kArray;
  if (raw.kind == RawValue::kNull || (is_scalar && !is_text && MeansMissing(text))) {
    if (!field.required) return {};
    throw Invalid("column \"{}{}\" is NOT NULL, but has no value here", prefix, field.name)
        .Hint("fill it in, or run ALTER TABLE ... ALTER COLUMN ... DROP NOT NULL");
  }
  if (is_text) return raw.Spelling();
  if (type.is_nested()) {
    const bool holds_json =
        raw.kind == RawValue::kText && (text.starts_with('[') || text.starts_with('{'));
    return holds_json ? ConvertNested(ParseRawJson(text), field, spelling, options, prefix)
                      : ConvertNested(raw, field, spelling, options, prefix);
  }
  static const Spelling kJsonSpelling;
  auto value = is_scalar
                   ? ToScalar(type, text, raw.kind == RawValue::kLiteral ? kJsonSpelling : spelling)
                   : std::nullopt;
  if (!value) throw BadValue(raw, type, prefix + field.name);
  return *std::move(value);
}

}  // namespace

Values ConvertMembers(const std::vector<RawValue>& members, const std::vector<Field>& fields,
                      const std::vector<Spelling>& spellings, const ReadOptions& options,
                      const std::string& prefix) {
  Values values(fields.size());
  std::vector<bool> given(fields.size());
  for (size_t i = 0; i < members.size(); ++i) {
    const RawValue& member = members[i];
    const Field* field = i < fields.size() && fields[i].name == member.name
                             ? &fields[i]
                             : FindByName(fields, member.name);
    if (field == nullptr) {
      if (member.kind == RawValue::kNull || options.ignore_extra_columns) continue;
      std::vector<std::string> names;
      names.reserve(fields.size());
      for (const Field& known : fields) names.push_back(prefix + known.name);
      throw Invalid("column \"{}{}\" is not in the table", prefix, member.name)
          .Hint(
              "did you mean \"{}\"? Otherwise add it with ALTER TABLE, or give "
              "--ignore-extra-columns",
              Nearest(prefix + member.name, names));
    }
    const size_t index = field - fields.data();
    if (given[index])
      throw Invalid("column \"{}{}\" appears twice", prefix, member.name)
          .Hint("names match in any letter case; rename one of them");
    given[index] = true;
    values[index] = Convert(member, *field, spellings[index], options, prefix);
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!given[i])
      values[i] = fields[i].write_default.is_null() ? Convert({}, fields[i], {}, options, prefix)
                                                    : fields[i].write_default;
  }
  return values;
}

}  // namespace tarn
