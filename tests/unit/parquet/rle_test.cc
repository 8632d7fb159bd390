#include "tarn/parquet/rle.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tarn/base/error.h"

namespace tarn {
namespace {

TEST(Rle, PacksTheExampleOfTheSpecification) {
  std::string bytes;
  EncodeRle(std::vector<uint32_t>{0, 1, 2, 3, 4, 5, 6, 7}, 3, bytes);
  EXPECT_EQ(bytes, "\x03\x88\xc6\xfa");
}

TEST(Rle, DecodesWhatItEncodes) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<uint32_t, uint8_t>>& runs) {
    const int width = *rc::gen::resize(100, rc::gen::inRange(1, 33));
    std::vector<uint32_t> values;
    for (const auto& [value, length] : runs)
      values.insert(values.end(), length % 3 == 0 ? length : 1,
                    value & ((uint64_t{1} << width) - 1));
    std::string bytes;
    EncodeRle(values, width, bytes);
    std::vector<uint32_t> decoded(values.size());
    DecodeRle(bytes, width, decoded);
    RC_ASSERT(decoded == values);
  }));
}

TEST(Rle, RefusesDataThatEndsEarly) {
  std::vector<uint32_t> values(8);
  for (const char* bytes : {"", "\x03\x88\xc6", "\x10", "\x02\x01"})
    EXPECT_THROW(DecodeRle(bytes, 3, values), Error);
}

}  // namespace

}  // namespace tarn
