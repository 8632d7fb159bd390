#include <algorithm>

#include <fmt/format.h>

#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

const Rows kChanges = {
    "INSERT INTO db.t VALUES (4)",         "DELETE FROM db.t WHERE id = 1",
    "UPDATE db.t SET id = 9 WHERE id = 2", "OPTIMIZE db.t",
    "ALTER TABLE db.t ADD COLUMN c int",   "CREATE TABLE db.u AS SELECT 1 AS id"};

void LoseReply() { throw Error(ErrorKind::kCommitUnknown, "no reply"); }

class Commit : public WarehouseTest, public testing::WithParamInterface<int> {
 protected:
  Commit() { Reset(); }

  void Reset() {
    Sql(
        fmt::format("DROP TABLE IF EXISTS db.u PURGE; DROP TABLE IF EXISTS db.t PURGE; CREATE "
                    "TABLE db.t (id int) TBLPROPERTIES "
                    "('format-version' = '{}', 'vacuum_max_metadata_files_to_keep' = '1'); INSERT "
                    "INTO db.t VALUES (1), (2); INSERT INTO db.t VALUES (3)",
                    GetParam()));
  }

  Rows State() {
    Rows state = Sql("FROM db.t ORDER BY ALL");
    state.push_back(Sql("SELECT count(*) FROM db.t.snapshots")[0]);
    if (catalog_->FindTable({"db", "u"})) state.push_back(Sql("FROM db.u")[0]);
    return state;
  }
};

INSTANTIATE_TEST_SUITE_P(FormatVersion, Commit, testing::Values(2, 3));

TEST_P(Commit, LeavesNothingBehindWhicheverWriteFails) {
  for (const std::string& change : kChanges) {
    const Rows before = State();
    const auto files = Files();
    for (int write = 1;; ++write) {
      bool has_failed = true;
      for (const bool after : {false, true}) {
        store_->writes_until_fault = write;
        store_->fails_after = after;
        try {
          Sql(change);
          has_failed = false;
          break;
        } catch (const Error& error) {
          EXPECT_EQ(error.kind(), ErrorKind::kUnavailable) << change << ": " << error.what();
        }
        EXPECT_EQ(State(), before) << change;
        EXPECT_EQ(Files(), files) << change;
      }
      if (has_failed) continue;
      EXPECT_GT(write, 1);
      break;
    }
    store_->writes_until_fault = -1;
    EXPECT_NE(State(), before) << change;
    Reset();
  }
}

TEST_P(Commit, FindsItsCommitWhenTheReplyIsLost) {
  for (const std::string& change : kChanges) {
    Sql(change);
    const Rows expected = State();
    Reset();
    pointers_->after_swap = LoseReply;
    Sql(change);
    EXPECT_EQ(State(), expected) << change;
    Reset();
  }
}

TEST_P(Commit, FindsItsCommitUnderALaterOne) {
  pointers_->after_swap = [&] {
    Other("INSERT INTO db.t VALUES (5)");
    LoseReply();
  };
  Sql("INSERT INTO db.t VALUES (4)");
  EXPECT_EQ(Sql("SELECT list(id ORDER BY id) FROM db.t"), Rows{"[1, 2, 3, 4, 5]"});
}

TEST_P(Commit, KeepsItsFilesWhenTheOutcomeIsUnknown) {
  for (const std::string& change : kChanges) {
    const Rows before = State();
    const auto files = Files();
    pointers_->before_swap = LoseReply;
    EXPECT_EQ(Failure(change).kind(), ErrorKind::kCommitUnknown) << change;
    EXPECT_EQ(State(), before);
    EXPECT_TRUE(std::ranges::includes(Files(), files));
    EXPECT_GT(Files().size(), files.size());
  }
}

TEST_P(Commit, LosesNoRowWhenItCannotProveThatItLanded) {
  pointers_->after_swap = [&] {
    // Enough commits to push this one out of the metadata log.
    Other("INSERT INTO db.t VALUES (5); INSERT INTO db.t VALUES (6)");
    LoseReply();
  };
  EXPECT_EQ(Failure("INSERT INTO db.t VALUES (4)").kind(), ErrorKind::kCommitUnknown);
  EXPECT_EQ(Sql("SELECT list(id ORDER BY id) FROM db.t"), Rows{"[1, 2, 3, 4, 5, 6]"});
}

TEST_P(Commit, RetriesAnAppendThatLostThePointerSwap) {
  pointers_->before_swap = [&] { Other("INSERT INTO db.t VALUES (5)"); };
  Sql("INSERT INTO db.t VALUES (4)");
  EXPECT_EQ(Sql("SELECT list(id ORDER BY id) FROM db.t"), Rows{"[1, 2, 3, 4, 5]"});
  if (GetParam() == 3) {
    EXPECT_EQ(Sql("SELECT id, _row_id, _last_updated_sequence_number FROM db.t ORDER BY id"),
              (Rows{"1,0,1", "2,1,1", "3,2,2", "4,4,4", "5,3,3"}));
  }
  // One list for each snapshot: that of the lost attempt is gone.
  EXPECT_EQ(std::ranges::count_if(Files(),
                                  [](const std::string& file) { return file.contains("/snap-"); }),
            4);
}

TEST_P(Commit, ReportsAConflictOnceItsRetriesAreUsedUp) {
  Sql("ALTER TABLE db.t SET TBLPROPERTIES ('commit.retry.num-retries' = '0'); BEGIN; INSERT INTO "
      "db.t VALUES (4)");
  pointers_->before_swap = [&] { Other("INSERT INTO db.t VALUES (5)"); };
  EXPECT_EQ(Failure("COMMIT").kind(), ErrorKind::kConflict);
  EXPECT_EQ(Sql("SELECT list(id ORDER BY id) FROM db.t"), Rows{"[1, 2, 3, 5]"});
}

TEST_P(Commit, ChangesNeitherTableWhenTheSecondIsRefused) {
  Sql("CREATE TABLE db.u AS FROM (VALUES (1), (2)) v(id); BEGIN; INSERT INTO db.t VALUES (4); "
      "UPDATE db.u SET id = 7 WHERE id = 1");
  pointers_->before_swap = [&] { Other("UPDATE db.u SET id = 8 WHERE id = 1"); };
  const Error error = Failure("COMMIT");
  EXPECT_EQ(error.kind(), ErrorKind::kConflict);
  EXPECT_TRUE(std::string_view(error.what()).contains(Sql("SELECT snapshot_id FROM db.u.refs")[0]))
      << error.what();
  EXPECT_EQ(Sql("FROM db.t UNION ALL FROM db.u ORDER BY id"), (Rows{"1", "2", "2", "3", "8"}));
  // Delete-after-commit has not taken the metadata file before the current one.
  for (const std::string& file : Sql("SELECT file FROM db.t.metadata_log_entries"))
    EXPECT_TRUE(Files().contains(file));
}

TEST_P(Commit, PlansADeleteAgainAfterItsFileWasCompacted) {
  pointers_->before_swap = [&] { Other("OPTIMIZE db.t"); };
  EXPECT_EQ(Sql("DELETE FROM db.t WHERE id = 1"), Rows{"1"});
  EXPECT_EQ(Sql("FROM db.t ORDER BY id"), (Rows{"2", "3"}));
}

}  // namespace

}  // namespace tarn::test
