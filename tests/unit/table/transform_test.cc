#include "tarn/table/transform.h"

#include <gtest/gtest.h>

#include "tarn/base/text.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

using enum TypeId;

std::optional<Value> Apply(std::string_view transform, const Type& type, std::string_view text) {
  return Transform::Parse(transform).Apply(type, FromText(type, text).value());
}

TEST(Transform, HashesAsTheSpecificationDoes) {
  const std::vector<std::tuple<Type, std::string, int32_t>> examples = {
      {{kInt}, "34", 2017239379},
      {{kLong}, "34", 2017239379},
      {Type::Decimal(4, 2), "14.20", -500754589},
      {{kDate}, "2017-11-16", -653330422},
      {{kTime}, "22:31:08", -662762989},
      {{kTimestamp}, "2017-11-16T22:31:08", -2047944441},
      {{kTimestamp}, "2017-11-16T22:31:08.000001", -1207196810},
      {{kTimestampTz}, "2017-11-16T14:31:08-08:00", -2047944441},
      {{kTimestampNs}, "2017-11-16T22:31:08.000001001", -1207196810},
      {{kTimestampTzNs}, "2017-11-16T14:31:08.000001001-08:00", -1207196810},
      {{kString}, "iceberg", 1210000089},
      {{kUuid}, "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
      {{kFixed, 4}, "00010203", -188683207},
      {{kBinary}, "00010203", -188683207}};
  for (const auto& [type, text, hash] : examples)
    EXPECT_EQ(BucketHash(type, FromText(type, text).value()), hash) << text;
}

TEST(Transform, PutsTheLastMicrosecondOf1969BeforeTheEpoch) {
  for (const char* name : {"year", "month", "day", "hour"}) {
    EXPECT_TRUE(Apply(name, {kTimestamp}, "1969-12-31T23:59:59.999999") == Value(-1)) << name;
    EXPECT_TRUE(Apply(name, {kTimestampNs}, "1969-12-31T23:59:59.999999999") == Value(-1)) << name;
  }
}

TEST(Transform, TruncatesTextByCodePointsAndBinaryByBytes) {
  EXPECT_TRUE(Apply("truncate[2]", {kString}, "日本語") == Value("日本"));
  EXPECT_TRUE(Apply("truncate[2]", {kString}, "😀😁😂") == Value("😀😁"));
  EXPECT_TRUE(Apply("truncate[2]", {kBinary}, ToHex("日本語")) == Value("\xe6\x97"));
}

TEST(Transform, TruncatesNumbersDownwardsOrNotAtAll) {
  EXPECT_TRUE(Apply("truncate[10]", {kInt}, "-1") == Value(-10));
  EXPECT_TRUE(Apply("truncate[10]", {kLong}, "-12") == Value(-20));
  EXPECT_TRUE(Apply("truncate[50]", Type::Decimal(9, 2), "10.65") == Value(Int128{1050}));
  EXPECT_FALSE(Apply("truncate[10000]", {kInt}, "-2147483648").has_value());
  EXPECT_FALSE(Apply("truncate[10000]", {kLong}, "-9223372036854775808").has_value());
}

TEST(Transform, KeepsTheNameOfOneThatItDoesNotKnow) {
  for (const char* name : {"zorder", "bucket[0]", "bucket", "day[2]"}) {
    EXPECT_EQ(Transform::Parse(name).kind, Transform::kForeign);
    EXPECT_EQ(Transform::Parse(name).Name(), name);
  }
}

}  // namespace

}  // namespace tarn
