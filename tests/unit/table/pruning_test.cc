#include "tarn/table/pruning.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

using enum Predicate::Op;

const Field kNumber{1, "x", {TypeId::kLong}};
const Field kReal{1, "x", {TypeId::kDouble}};
const Field kText{1, "x", {TypeId::kString}};
const Field kMoment{1, "x", {TypeId::kTimestamp}};

DataFile FileOf(const Field& field, const Values& values) {
  DataFile file{.rows = std::ssize(values)};
  ColumnStats& stats = file.StatsFor(field.id);
  stats.values = file.rows;
  stats.nulls = std::ranges::count_if(values, &Value::is_null);
  stats.nans = std::ranges::count_if(values, &Value::is_nan);
  for (const Value& value : values) {
    if (value.is_null() || value.is_nan()) continue;
    if (!stats.lower || Compare(value, FromBytes(field.type, *stats.lower)) < 0)
      stats.lower = ToBytes(field.type, value);
    if (!stats.upper || Compare(value, FromBytes(field.type, *stats.upper)) > 0)
      stats.upper = ToBytes(field.type, value);
  }
  return file;
}

PartitionSpec SpecOf(const Field& field, std::string_view transform) {
  return {0, {{field.id, 1000, "p", Transform::Parse(transform), field.type}}};
}

TEST(Pruning, CountsNanAsAboveEveryNumber) {
  const DataFile file = FileOf(kReal, {3.0, double{NAN}});
  EXPECT_TRUE(MightMatch(Predicate::Of(kNotIn, kReal, {3.0}), file, {}));
  EXPECT_TRUE(MightMatch(Predicate::Of(kGreater, kReal, {5.0}), file, {}));
  EXPECT_FALSE(MightMatch(Predicate::Of(kLess, kReal, {3.0}), file, {}));
  EXPECT_FALSE(MustMatch(Predicate::Of(kLess, kReal, {5.0}), file, {}));
}

TEST(Pruning, IgnoresBoundsThatAreNanOrInverted) {
  for (const double lower : {double{NAN}, 9.0}) {
    DataFile file = FileOf(kReal, {3.0});
    file.stats[0].lower = ToBytes(kReal.type, lower);
    EXPECT_TRUE(MightMatch(Predicate::Of(kIn, kReal, {7.0}), file, {}));
    EXPECT_FALSE(MustMatch(Predicate::Of(kLess, kReal, {7.0}), file, {}));
  }
}

TEST(Pruning, DoesNotDropAWholeFileThatMayHoldNulls) {
  DataFile file = FileOf(kNumber, {1, 2});
  EXPECT_TRUE(MustMatch(Predicate::Of(kGreater, kNumber, {0}), file, {}));
  file.stats[0].nulls.reset();
  EXPECT_FALSE(MustMatch(Predicate::Of(kGreater, kNumber, {0}), file, {}));
  EXPECT_FALSE(MustMatch(Predicate::Of(kNotIn, kNumber, {5}), FileOf(kNumber, {{}, 6}), {}));
}

TEST(Pruning, ReadsBoundsInTheWidthThatTheyWereStoredIn) {
  const DataFile file = FileOf({1, "x", {TypeId::kInt}}, {-5, 7});
  EXPECT_TRUE(MightMatch(Predicate::Of(kIn, kNumber, {-5}), file, {}));
  EXPECT_FALSE(MightMatch(Predicate::Of(kLess, kNumber, {-5}), file, {}));
}

TEST(Pruning, AllowsForOldWritersThatRoundedTimesBefore1970Up) {
  const Predicate last_hour = Predicate::Of(kIn, kMoment, {-1});
  EXPECT_TRUE(MightMatch(last_hour, {.partition = {0}}, SpecOf(kMoment, "day")));
  EXPECT_FALSE(MightMatch(last_hour, {.partition = {1}}, SpecOf(kMoment, "day")));
}

TEST(Pruning, DoesNotTrustUuidBoundsThatJavaOrdersDifferently) {
  const Field id{1, "x", {TypeId::kUuid}};
  const auto uuid = [](char first) { return Value(std::string(16, first)); };
  DataFile file = FileOf(id, {uuid('\x10'), uuid('\x90')});
  std::swap(file.stats[0].lower, file.stats[0].upper);
  for (const char first : {'\x10', '\x90', '\xf0'})
    EXPECT_TRUE(MightMatch(Predicate::Of(kIn, id, {uuid(first)}), file, {}));
}

bool Holds(const Predicate& filter, const Value& value) {
  const auto holds = [&](const Predicate& child) { return Holds(child, value); };
  if (filter.op == kAnd) return std::ranges::all_of(filter.children, holds);
  if (filter.op == kOr) return std::ranges::any_of(filter.children, holds);
  if (value.is_null() || filter.op == kIsNull) return value.is_null() && filter.op == kIsNull;
  const int order = Compare(value, filter.values[0]);
  switch (filter.op) {
    case kLess: return order < 0;
    case kLessOrEqual: return order <= 0;
    case kGreater: return order > 0;
    case kGreaterOrEqual: return order >= 0;
    case kIn: return order == 0;
    case kNotIn: return order != 0;
    case kNotNull: return true;
    default:
      return value.as<std::string>().starts_with(filter.values[0].as<std::string>()) ==
             (filter.op == kStartsWith);
  }
}

int Pick(int from, int to) { return *rc::gen::resize(100, rc::gen::inRange(from, to + 1)); }

// From few enough values that boundaries are hit often.
Value AnyValue(const Field& field) {
  if (field.type == kNumber.type) return Pick(-12, 12);
  if (field.type == kReal.type)
    return std::array{double{NAN}, -0.0, 0.0, 1.5, -1.5, double{INFINITY}}[Pick(0, 5)];
  if (field.type == kMoment.type) return int64_t{Pick(-2, 2)} * 86'400'000'000 + Pick(-1, 1);
  std::string text;
  for (int length = Pick(0, 3); length > 0; --length)
    text += std::array{"a", "b", "日"}[Pick(0, 2)];
  return text;
}

Predicate AnyFilter(const Field& field, int depth) {
  if (depth > 0 && Pick(0, 2) == 0)
    return {.op = Pick(0, 1) == 0 ? kAnd : kOr,
            .children = {AnyFilter(field, depth - 1), AnyFilter(field, depth - 1)}};
  return Predicate::Of(
      static_cast<Predicate::Op>(Pick(kIsNull, field.type == kText.type ? kNotStartsWith : kNotIn)),
      field, {AnyValue(field)});
}

TEST(Pruning, NeverChangesAnAnswer) {
  const std::vector<std::pair<Field, std::string>> layouts = {
      {kNumber, "identity"},  {kNumber, "bucket[2]"}, {kNumber, "truncate[5]"},
      {kNumber, "void"},      {kReal, "identity"},    {kReal, "void"},
      {kText, "truncate[1]"}, {kText, "truncate[2]"}, {kText, "void"},
      {kMoment, "day"},       {kMoment, "hour"},      {kMoment, "year"}};
  int pruned = 0;
  int proven = 0;
  for (int round = 0; round < 5; ++round) {
    for (const auto& [field, transform] : layouts) {
      EXPECT_TRUE(rc::check([&] {
        const PartitionSpec spec = SpecOf(field, transform);
        const auto partition_of = [&](const Value& value) {
          return spec.fields[0].transform.Apply(field.type, value).value();
        };
        Values rows;
        for (int count = Pick(1, 12); count > 0; --count) {
          const Value value = Pick(0, 6) == 0 ? Value() : AnyValue(field);
          if (rows.empty() || partition_of(value) == partition_of(rows[0])) rows.push_back(value);
        }
        DataFile file = FileOf(field, rows);
        file.partition = {partition_of(rows[0])};
        ColumnStats& stats = file.stats[0];
        for (auto* count : {&stats.values, &stats.nulls, &stats.nans}) {
          if (Pick(0, 4) == 0) count->reset();
        }
        if (Pick(0, 3) == 0) stats.lower = stats.upper = std::nullopt;

        const Predicate filter = AnyFilter(field, 2);
        const auto matches =
            std::ranges::count_if(rows, [&](const Value& value) { return Holds(filter, value); });
        pruned += !MightMatch(filter, file, spec);
        proven += MustMatch(filter, file, spec);
        RC_ASSERT(MightMatch(filter, file, spec) || matches == 0);
        RC_ASSERT(!MustMatch(filter, file, spec) || matches == std::ssize(rows));
      })) << field.name
          << " " << transform;
    }
  }
  EXPECT_GT(pruned, 500);
  EXPECT_GT(proven, 500);
}

}  // namespace

}  // namespace tarn
