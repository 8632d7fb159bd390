#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class Bookmarks : public WarehouseTest {
 protected:
  Bookmarks() { Sql("CREATE TABLE db.t (id int)"); }

  TablePtr Load() { return catalog_->LoadTable({"db", "t"}); }

  // With one row, unless it only moves the bookmark.
  TablePtr Staged(Offsets from, Offsets to, bool has_rows = true) {
    Change change{.advance = Advance{"log", "one", std::move(from), std::move(to)}};
    if (has_rows) {
      Other("CREATE OR REPLACE TABLE db.rows AS SELECT 1 AS id");
      const TablePtr source = catalog_->LoadTable({"db", "rows"});
      change.added = {source->Plan(source->Head(), {}).tasks[0].file};
    }
    return Load()->Stage(std::move(change), nullptr);
  }
};

TEST_F(Bookmarks, RefuseAStaleWriterWithOrWithoutRowsOnEitherSide) {
  int64_t offset = 1;
  catalog_->Commit(Staged({}, {{0, offset}}));
  for (const bool winner_has_rows : {true, false}) {
    for (const bool loser_has_rows : {true, false}) {
      const TablePtr stale = Staged({{0, offset}}, {{0, 100}}, loser_has_rows);
      catalog_->Commit(Staged({{0, offset}}, {{0, offset + 1}}, winner_has_rows));
      EXPECT_THROW(catalog_->Commit(stale), Error);
      EXPECT_EQ(Load()->BookmarkOf("log")->offsets, (Offsets{{0, ++offset}}));
    }
  }
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t"), Rows{"3"});
}

TEST_F(Bookmarks, LetWritersOfDifferentPartitionsPass) {
  const TablePtr first = Staged({}, {{0, 5}});
  catalog_->Commit(Staged({}, {{1, 7}}));
  catalog_->Commit(first);
  EXPECT_EQ(Load()->BookmarkOf("log")->offsets, (Offsets{{0, 5}, {1, 7}}));
}

TEST_F(Bookmarks, NoticeARollbackEvenAfterLaterWrites) {
  const SnapshotId first = *catalog_->Commit(Staged({}, {{0, 1}}))->Head().snapshot;
  catalog_->Commit(Staged({{0, 1}}, {{0, 2}}));
  const TablePtr late = Staged({{0, 2}}, {{0, 3}});
  Other("RESTORE TABLE db.t TO VERSION AS OF " + std::to_string(first) +
        "; INSERT INTO db.t VALUES (2)");
  EXPECT_THROW(catalog_->Commit(late), Error);
  EXPECT_TRUE(Load()->BookmarkOf("log")->is_rolled_back);
  EXPECT_EQ(Load()->BookmarkOfRows("log")->offsets, (Offsets{{0, 1}}));
}

}  // namespace
}  // namespace tarn::test
