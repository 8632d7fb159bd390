#include "tarn/ingest/inference.h"

#include <algorithm>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/ingest/number.h"

namespace tarn {
namespace {

// The digits that matter, without sign, point, exponent and the zeros around them.
std::string Significand(std::string_view plain) {
  std::string digits(plain.substr(0, plain.find('e')));
  std::erase_if(digits, [](char c) { return !IsDigit(c); });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// Whether the nearest double prints as the same number again, in full or in its shortest form.
bool SurvivesAsDouble(const std::string& plain) {
  if (plain.size() <= 15 && !plain.contains('e')) return true;
  const auto number = ParseNumber<double>(plain);
  const std::string digits = Significand(plain);
  if (!number || digits.size() <= 15) return number.has_value();
  const bool is_integer = plain.find_first_of(".e") == std::string::npos;
  if (is_integer) return fmt::format("{:.0f}", *number) == plain;
  return Significand(fmt::to_string(*number)) == digits ||
         Significand(fmt::format("{:.{}e}", *number, digits.size() - 1)) == digits;
}

ColumnEvidence& MemberNamed(std::vector<ColumnEvidence>& members, const std::string& name,
                            size_t guess) {
  if (guess < members.size() && members[guess].name == name) return members[guess];
  const auto found = std::ranges::find_if(
      members, [&](const ColumnEvidence& member) { return EqualsIgnoreCase(member.name, name); });
  return found != members.end() ? *found : members.emplace_back(name);
}

}  // namespace

void NumberEvidence::Add(const std::optional<std::string>& plain, std::string_view text) {
  if (!plain) {
    possible &= IsNonFinite(text);
    has_fraction = true;
    fits_decimal = false;
    return;
  }
  const std::string_view digits = std::string_view(*plain).substr(plain->starts_with('-') ? 1 : 0);
  const size_t e = std::min(digits.find('e'), digits.size());
  const size_t point = std::min(digits.find('.'), e);
  const bool is_integer = point == digits.size();
  is_code |= (point > 1 && digits[0] == '0') || (is_integer && text[0] == '+');
  has_fraction |= !is_integer;
  fits_long &= is_integer && (point < 19 || ParseNumber<int64_t>(*plain));
  fits_double = fits_double && SurvivesAsDouble(*plain);
  const int exponent =
      e < digits.size() ? ParseNumber<int16_t>(digits.substr(e + 1)).value_or(INT16_MAX) : 0;
  whole_digits = std::max(whole_digits, static_cast<int>(point) + exponent);
  scale = std::max(scale, static_cast<int>(point < e ? e - point - 1 : 0) - exponent);
}

void NumberEvidence::Merge(const NumberEvidence& other) {
  possible &= other.possible;
  is_code |= other.is_code;
  has_fraction |= other.has_fraction;
  fits_long &= other.fits_long;
  fits_double &= other.fits_double;
  fits_decimal &= other.fits_decimal;
  whole_digits = std::max(whole_digits, other.whole_digits);
  scale = std::max(scale, other.scale);
}

void MomentEvidence::Add(const std::optional<Moment>& moment) {
  if (!moment) return Merge({.possible = false});
  Merge({true, moment->has_time, moment->nanos % 1000 != 0, moment->has_zone,
         moment->has_time && !moment->has_zone});
}

void MomentEvidence::Merge(const MomentEvidence& other) {
  possible &= other.possible;
  has_time |= other.has_time;
  has_nanos |= other.has_nanos;
  has_zone |= other.has_zone;
  lacks_zone |= other.lacks_zone;
}

void ColumnEvidence::Add(const RawValue& value, const std::string& path, int64_t line) {
  if (value.kind == RawValue::kNull) return;
  has_value = true;
  if (value.kind == RawValue::kObject) return AddMembers(value.children, path, line);
  if (value.kind == RawValue::kArray) {
    has_array = true;
    element.resize(1, {name});
    for (const RawValue& child : value.children) element[0].Add(child, path, line);
    return;
  }
  const std::string_view text = Trim(value.text);
  if (MeansMissing(text)) return;
  has_scalar = true;
  const bool is_string = value.kind == RawValue::kString;
  all_booleans = all_booleans && !is_string &&
                 (EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false"));
  const auto note = [&](std::optional<Example>& example) {
    if (!example) example = {path, line, std::string(text)};
  };

  const auto with_point = PlainNumber(text, '.');
  const auto with_comma =
      value.kind == RawValue::kLiteral || text.find_first_of(".,") == std::string_view::npos
          ? with_point
          : PlainNumber(text, ',');
  if (with_point && with_comma && with_point != with_comma) note(unclear_number);
  if (with_point.has_value() != with_comma.has_value()) shows_mark[with_comma ? 1 : 0] = true;
  const bool is_number = with_point || with_comma || IsNonFinite(text);
  number_lead += is_number && !is_string ? 1 : -1;
  if (!is_number) note(first_word);
  if (numbers[0].possible) numbers[0].Add(with_point, text);
  if (numbers[1].possible) numbers[1].Add(with_comma, text);
  if (is_string) numbers[0].is_code = numbers[1].is_code = true;

  const auto day_first = with_point ? std::nullopt : ParseMoment(text, DateOrder::kDayFirst);
  const bool starts_with_year = std::ranges::all_of(text.substr(0, 4), IsDigit);
  const auto month_first =
      with_point || starts_with_year ? day_first : ParseMoment(text, DateOrder::kMonthFirst);
  if (day_first && month_first && day_first->seconds != month_first->seconds) note(unclear_date);
  if (day_first.has_value() != month_first.has_value()) shows_order[month_first ? 1 : 0] = true;
  if (const auto& either = day_first ? day_first : month_first;
      either && either->has_time && !either->has_zone)
    note(zoneless);
  moments[0].Add(day_first);
  moments[1].Add(month_first);
}

void ColumnEvidence::AddMembers(const std::vector<RawValue>& members, const std::string& path,
                                int64_t line) {
  has_object = true;
  for (size_t i = 0; i < members.size(); ++i)
    MemberNamed(children, members[i].name, i).Add(members[i], path, line);
}

void ColumnEvidence::Merge(const ColumnEvidence& other) {
  has_value |= other.has_value;
  has_scalar |= other.has_scalar;
  has_array |= other.has_array;
  has_object |= other.has_object;
  all_booleans &= other.all_booleans;
  for (const size_t way : {0, 1}) {
    numbers[way].Merge(other.numbers[way]);
    moments[way].Merge(other.moments[way]);
    shows_order[way] |= other.shows_order[way];
  }
  if (!zoneless) zoneless = other.zoneless;
  if (!first_word) first_word = other.first_word;
  number_lead += other.number_lead;
  for (size_t i = 0; i < other.children.size(); ++i)
    MemberNamed(children, other.children[i].name, i).Merge(other.children[i]);
  for (const ColumnEvidence& elements : other.element)
    MemberNamed(element, name, 0).Merge(elements);
}

Type ColumnEvidence::InferType() const {
  if (int{has_scalar} + int{has_array} + int{has_object} != 1 || (has_object && children.empty()))
    return {TypeId::kString};
  if (has_array) return Type::List(element[0].InferType());
  if (has_object) {
    std::vector<Field> fields;
    fields.reserve(children.size());
    for (const ColumnEvidence& child : children)
      fields.push_back({.name = child.name, .type = child.InferType()});
    return Type::Struct(std::move(fields));
  }
  if (all_booleans) return {TypeId::kBoolean};
  if (const NumberEvidence& number = numbers[0]; number.possible && !number.is_code) {
    if (!number.has_fraction && number.fits_long) return {TypeId::kLong};
    if (number.has_fraction && number.fits_double) return {TypeId::kDouble};
    if (number.fits_decimal && number.whole_digits + number.scale <= kMaxDecimalPrecision)
      return Type::Decimal(kMaxDecimalPrecision, number.scale);
  }
  const MomentEvidence& moment = moments[moments[0].possible ? 0 : 1];
  if (!moment.possible) return {TypeId::kString};
  if (!moment.has_time) return {TypeId::kDate};
  if (moment.has_zone && moment.lacks_zone) {
    throw zoneless->Blame(
        name, Invalid("\"{}\" has no time zone, but other values have one", zoneless->text)
                  .Hint("give --type {}=timestamptz to take such values as UTC", name));
  }
  if (moment.has_nanos) return {moment.has_zone ? TypeId::kTimestampTzNs : TypeId::kTimestampNs};
  return {moment.has_zone ? TypeId::kTimestampTz : TypeId::kTimestamp};
}

}  // namespace tarn
