#include "tarn/table/pruning.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tarn/base/text.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

using enum Predicate::Op;

Range Exactly(const Value& value) {
  if (value.is_null() || value.is_nan()) return {{}, {}, value.is_null(), value.is_nan(), false};
  return {value, value, false, false, true};
}

// The leaf that holds for just those values, nulls aside, for which `leaf` does not.
Predicate Opposite(Predicate leaf) {
  constexpr std::pair<Predicate::Op, Predicate::Op> kPairs[] = {{kIsNull, kNotNull},
                                                                {kLess, kGreaterOrEqual},
                                                                {kGreater, kLessOrEqual},
                                                                {kIn, kNotIn},
                                                                {kStartsWith, kNotStartsWith}};
  const Predicate::Op op = leaf.op;
  for (const auto& [one, other] : kPairs) {
    if (op == one) leaf.op = other;
    if (op == other) leaf.op = one;
  }
  return leaf;
}

// Whether some value from `lower` to `upper` satisfies the leaf. A null bound is open.
bool Overlaps(const Predicate& leaf, const Value& lower, const Value& upper) {
  const auto from_lower = [&](const Value& v) { return lower.is_null() ? -1 : Compare(lower, v); };
  const auto from_upper = [&](const Value& v) { return upper.is_null() ? 1 : Compare(upper, v); };
  const auto head = [&](const Value& bound) {
    if (bound.is_null()) return bound;
    return Value(bound.as<std::string>().substr(0, leaf.values[0].as<std::string>().size()));
  };
  switch (leaf.op) {
    case kIsNull: return false;
    case kLess: return from_lower(leaf.values[0]) < 0;
    case kLessOrEqual: return from_lower(leaf.values[0]) <= 0;
    case kGreater: return from_upper(leaf.values[0]) > 0;
    case kGreaterOrEqual: return from_upper(leaf.values[0]) >= 0;
    case kIn:
      return std::ranges::any_of(
          leaf.values, [&](const Value& v) { return from_lower(v) <= 0 && from_upper(v) >= 0; });
    case kNotIn:
      return std::ranges::none_of(
          leaf.values, [&](const Value& v) { return from_lower(v) == 0 && from_upper(v) == 0; });
    case kStartsWith: return Overlaps({.op = kIn, .values = leaf.values}, head(lower), head(upper));
    case kNotStartsWith:
      return Overlaps({.op = kNotIn, .values = leaf.values}, head(lower), head(upper));
    default: return true;
  }
}

bool Allows(const Range& range, const Predicate& leaf) {
  if (leaf.op == kIsNull) return range.may_have_null;
  const Value nan = double{NAN};
  return (range.may_have_value && Overlaps(leaf, range.lower, range.upper)) ||
         (range.may_have_nan && leaf.type.is_floating() && Overlaps(leaf, nan, nan));
}

// The nearest value above (`step` 1) or below (-1), for types that have one.
Value Neighbour(const Value& value, int step) {
  if (const auto* decimal = std::get_if<Int128>(&value)) return *decimal + step;
  const auto* number = std::get_if<int64_t>(&value);
  int64_t next = 0;
  return number != nullptr && !__builtin_add_overflow(*number, step, &next) ? Value(next) : value;
}

// A leaf on a partition field that holds wherever a row satisfies `leaf`.
Predicate Project(const Predicate& leaf, const Transform& transform) {
  if (transform.kind == Transform::kIdentity) return leaf;
  if (transform.kind == Transform::kVoid || !transform.Accepts(leaf.type)) return {};
  Predicate result{leaf.op, 0, transform.ResultType(leaf.type), leaf.values};
  switch (leaf.op) {
    case kNotIn: return {};
    case kStartsWith:
    case kNotStartsWith:
      if (transform.kind != Transform::kTruncate || leaf.type.id != TypeId::kString) return {};
      if (std::cmp_less_equal(CountCodePoints(leaf.values[0].as<std::string>()),
                              transform.argument)) {
        return result;
      }
      if (leaf.op == kNotStartsWith) return {};
      result.op = kIn;
      break;
    case kLess: result.values[0] = Neighbour(leaf.values[0], -1); [[fallthrough]];
    case kLessOrEqual:
      if (!transform.keeps_order()) return {};
      result.op = kLessOrEqual;
      break;
    case kGreater: result.values[0] = Neighbour(leaf.values[0], 1); [[fallthrough]];
    case kGreaterOrEqual:
      if (!transform.keeps_order()) return {};
      result.op = kGreaterOrEqual;
      break;
    default: break;
  }
  for (Value& value : result.values) {
    auto transformed = transform.Apply(leaf.type, value);
    if (!transformed) return {};
    value = *std::move(transformed);
  }
  return result;
}

// Widens the range of a partition field to cover what other writers got wrong.
Range Loosened(Range range, const PartitionField& field) {
  if (range.lower.is_null()) return range;
  if (field.transform.is_temporal() && range.lower.as<int64_t>() <= 0) {
    // Iceberg Java up to 0.10.0 rounded times before 1970 up.
    range.lower = range.lower.as<int64_t>() - 1;
  }
  const TypeId type = field.source_type.id;
  if (field.transform.kind == Transform::kTruncate && !range.upper.is_null() &&
      (type == TypeId::kInt || type == TypeId::kLong)) {
    // Truncating the lowest integers overflows in Java, to a value that is no multiple of the
    // width.
    const auto upper = range.upper.as<int64_t>();
    if (upper % field.transform.argument != 0) range.lower = range.upper = {};
  }
  return range;
}

// What is known about a set of rows: their partitions, and perhaps the statistics of their file.
struct Evidence {
  const PartitionSpec& spec;
  std::span<const Range> partitions;
  const DataFile* file;

  bool AllowsLeaf(const Predicate& leaf) const {
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      const PartitionField& field = spec.fields[i];
      if (field.source != leaf.field) continue;
      // An old snapshot may see a date where the partition now holds a timestamp.
      if (field.source_type.is_timestamp() != leaf.type.is_timestamp()) continue;
      const Predicate projected = Project(leaf, field.transform);
      if (projected.op == kTrue) continue;
      const Range range = file != nullptr ? Exactly(file->partition[i]) : partitions[i];
      if (!Allows(Loosened(range, field), projected)) return false;
    }
    return file == nullptr || Allows(RangeOf(*file, leaf.field, leaf.type), leaf);
  }

  bool ProvesLeaf(const Predicate& leaf) const {
    if (AllowsLeaf(Opposite(leaf))) return false;
    return leaf.op == kIsNull || !AllowsLeaf({kIsNull, leaf.field, leaf.type});
  }

  // With `every_row`, whether all rows match; without, whether some might.
  bool Test(const Predicate& filter, bool every_row) const {
    const auto test = [&](const Predicate& child) { return Test(child, every_row); };
    switch (filter.op) {
      case kTrue: return true;
      case kFalse: return false;
      case kOpaque: return !every_row;
      case kAnd: return std::ranges::all_of(filter.children, test);
      case kOr: return std::ranges::any_of(filter.children, test);
      default: return every_row ? ProvesLeaf(filter) : AllowsLeaf(filter);
    }
  }
};

}  // namespace

Range Range::Between(const Type& type, const std::optional<std::string>& lower,
                     const std::optional<std::string>& upper) {
  Range range{lower ? FromBytes(type, *lower) : Value(), upper ? FromBytes(type, *upper) : Value()};
  if (range.lower.is_nan() || range.upper.is_nan()) return {};
  const bool has_both = !range.lower.is_null() && !range.upper.is_null();
  if (has_both && Compare(range.lower, range.upper) > 0) return {};
  if (type.id == TypeId::kUuid &&
      (!has_both || lower->size() != 16 || upper->size() != 16 ||
       lower->substr(0, 8) != upper->substr(0, 8) || (((*lower)[8] ^ (*upper)[8]) & 0x80) != 0)) {
    // Java orders the halves of a UUID as signed numbers. Only here must the two orders agree.
    return {};
  }
  return range;
}

Range RangeOf(const DataFile& file, FieldId field, const Type& type) {
  const ColumnStats* stats = file.FindStats(field);
  if (stats == nullptr) return {};
  Range range = Range::Between(type, stats->lower, stats->upper);
  // Some writers do not count the nulls of a field whose parent struct is null.
  const bool counts_every_row = stats->values.value_or(file.rows) == file.rows;
  range.may_have_null = stats->nulls != 0 || !counts_every_row;
  if (stats->values && stats->nulls && counts_every_row) {
    range.may_have_nan = *stats->nulls < *stats->values;
    range.may_have_value = *stats->nulls + stats->nans.value_or(0) < *stats->values;
  }
  if (stats->nans == 0) range.may_have_nan = false;
  return range;
}

bool MightMatch(const Predicate& filter, const DataFile& file, const PartitionSpec& spec) {
  return Evidence{spec, {}, &file}.Test(filter, false);
}

bool MustMatch(const Predicate& filter, const DataFile& file, const PartitionSpec& spec) {
  return Evidence{spec, {}, &file}.Test(filter, true);
}

bool MightMatch(const Predicate& filter, std::span<const Range> ranges, const PartitionSpec& spec) {
  return ranges.size() != spec.fields.size() || Evidence{spec, ranges, nullptr}.Test(filter, false);
}

}  // namespace tarn
