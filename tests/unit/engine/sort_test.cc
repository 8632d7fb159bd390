#include <algorithm>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "tarn/base/units.h"
#include "tarn/engine/curve.h"
#include "tarn/engine/sort_keys.h"
#include "tarn/engine/sorter.h"

namespace tarn::test {
namespace {

TEST(Curve, VisitsEveryCellOnceAndNeverJumps) {
  for (const size_t axes : {2, 3, 4}) {
    constexpr int kBits = 3;
    const size_t count = size_t{1} << (axes * kBits);
    std::vector<std::vector<uint32_t>> path(count);
    for (size_t number = 0; number < count; ++number) {
      std::vector<uint32_t> cell(axes);
      for (size_t axis = 0; axis < axes; ++axis) cell[axis] = number >> (axis * kBits) & 7;
      std::vector<uint32_t> scratch = cell;
      path.at(HilbertIndex(scratch, kBits)) = cell;
    }
    for (size_t i = 1; i < count; ++i) {
      ASSERT_EQ(path[i].size(), axes);
      int64_t distance = 0;
      for (size_t axis = 0; axis < axes; ++axis)
        distance += std::abs(int64_t{path[i][axis]} - path[i - 1][axis]);
      ASSERT_EQ(distance, 1) << axes << " axes, step " << i;
    }
  }
}

TEST(Curve, SpreadsValuesThatShareALongStartOverAllCells) {
  std::vector<std::string> sample;
  for (char c = 'a'; c < 'a' + 16; ++c) sample.push_back(std::string("https://example.test/") + c);
  const Quantiles quantiles(sample, 2);
  for (size_t i = 0; i < sample.size(); ++i) EXPECT_EQ(quantiles.CellOf(sample[i]), i / 4);
  EXPECT_EQ(quantiles.CellOf(""), 0);
  EXPECT_EQ(quantiles.CellOf("z"), 3);
}

TEST(Sorter, IsStableAndLosesNoRowWhetherItSpillsOrNot) {
  const Schema schema{.fields = {{1, "key", {TypeId::kString}}}};
  for (const int64_t memory : {kMiB, kGiB}) {
    std::mt19937 random(memory);
    const SortKeys keys(schema, {}, std::vector<SortField>{{1}}, false);
    Sorter sorter({2, memory}, 10 * kMiB);
    BatchBuilder rows({schema.fields[0], {hidden::kPosition, "position", {TypeId::kLong}}});
    std::vector<std::pair<std::string, int64_t>> expected;
    for (int64_t position = 0; position < 60'000; ++position) {
      // Half of the rows have one key, and some keys differ only far from their start.
      const std::string key = random() % 2 == 0 ? "common"
                                                : std::string(random() % 3 * 100, 'x') +
                                                      std::to_string(random() % 5000);
      expected.emplace_back(key, position);
      rows.Add({key, position});
      if (rows.rows() == 1000) sorter.Add(keys.Attach(rows.Finish(), 0));
    }
    std::vector<std::pair<std::string, int64_t>> sorted;
    sorter.Drain(
        5000,
        [&](const Batch& slice) {
          return [&, slice] {
            std::vector<uint64_t> origins;
            const auto values = ScalarColumn(SortKeys::Detach(slice, &origins), schema.Ancestry(1));
            for (int64_t row = 0; row < std::ssize(origins); ++row)
              sorted.emplace_back(ValueAt(*values, schema.fields[0].type, row).as<std::string>(),
                                  RowOrigin::Unpack(origins[row]).position);
          };
        },
        {});
    std::ranges::sort(expected);
    EXPECT_TRUE(sorted == expected) << memory;
  }
}

}  // namespace

}  // namespace tarn::test
