#include "tarn/parquet/checked_pages.h"

#include <gtest/gtest.h>
#include <parquet/exception.h>

#include "tarn/parquet/page_codec.h"

namespace tarn {
namespace {

// Three pages of a column that is not compressed, so that only the checksum shows any damage.
class CheckedPagesTest : public testing::Test {
 protected:
  CheckedPagesTest() {
    ChunkBuilder builder(layout_, 0);
    for (const char filler : {'a', 'b', 'c'})
      builder.AddUncompressed({.values = 8, .rows = 8}, std::string(64, filler));
    chunk_ = builder.Finish();
    bytes_ = chunk_.bytes->ToString();
  }

  // The first byte of each page.
  std::string Read() {
    chunk_.bytes = arrow::Buffer::FromString(bytes_);
    CheckedPages pages(chunk_, *layout_.parquet_schema().Column(0));
    std::string firsts;
    while (const auto page = pages.Next()) firsts += static_cast<char>(page->data()[0]);
    EXPECT_EQ(pages.position(), std::ssize(bytes_));
    return firsts;
  }

  // Thrift may also give a field's id in full, after its type.
  void SpellOutFirstField(size_t page) { bytes_.replace(chunk_.pages[page].offset, 1, "\x05\x02"); }

  FileLayout layout_{{Field{1, "id", Type{TypeId::kLong}}},
                     {{"write.parquet.compression-codec", "uncompressed"}}};
  Chunk chunk_;
  std::string bytes_;
};

TEST_F(CheckedPagesTest, GivesSoundPagesInOrder) { EXPECT_EQ(Read(), "abc"); }

TEST_F(CheckedPagesTest, RefusesDamageToAnyByteOfAnyPage) {
  for (const PageEntry& page : chunk_.pages) {
    for (int64_t at = page.offset + page.size - 64; at < page.offset + page.size; ++at) {
      bytes_[at] ^= 1;
      EXPECT_THROW(Read(), parquet::ParquetException) << at;
      bytes_[at] ^= 1;
    }
  }
}

TEST_F(CheckedPagesTest, ChecksAChunkWhoseHeadersAreSpelledOtherwise) {
  SpellOutFirstField(1);
  EXPECT_EQ(Read(), "abc");
  bytes_.back() ^= 1;
  EXPECT_THROW(Read(), parquet::ParquetException);
}

}  // namespace
}  // namespace tarn
