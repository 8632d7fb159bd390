#include "tarn/delta/log.h"
#include "tarn/maintenance/erase.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class DeltaCommit : public WarehouseTest, public testing::WithParamInterface<bool> {
 protected:
  DeltaCommit() {
    Sql(
        fmt::format("CREATE TABLE db.t (id int) USING delta TBLPROPERTIES "
                    "('delta.enableDeletionVectors' = '{}'); "
                    "INSERT INTO db.t VALUES (1), (2); INSERT INTO db.t VALUES (11), (12)",
                    GetParam()));
  }

  Rows Ids() { return Sql("FROM db.t ORDER BY id"); }

  // The rival commits while the transaction is open.
  void Overtaken(const std::string& statement, const std::string& rival) {
    Sql("BEGIN; " + statement);
    Other(rival);
  }

  static Error Lost() { return {ErrorKind::kUnavailable, "no reply"}; }
};

INSTANTIATE_TEST_SUITE_P(WithDeletionVectors, DeltaCommit, testing::Bool());

TEST_P(DeltaCommit, FindsItsCommitAfterALostReply) {
  store_->around_put = [](const auto& put) {
    put();
    throw Lost();
  };
  Sql("UPDATE db.t SET id = 3 WHERE id = 2");
  EXPECT_EQ(Ids(), (Rows{"1", "3", "11", "12"}));
}

TEST_P(DeltaCommit, KnowsItsOwnCommitWhenASecondTryIsRefused) {
  store_->around_put = [](const auto& put) {
    put();
    put();
  };
  Sql("INSERT INTO db.t VALUES (3)");
  EXPECT_EQ(Ids(), (Rows{"1", "2", "3", "11", "12"}));
}

TEST_P(DeltaCommit, AVersionRememberedFromBeforeAnErasureMisleadsNoVacuum) {
  Job job(engine_, *catalog_, {"db", "t"}, Privilege::kManage);
  Erase(job, {.where = "id = 1"});
  const std::string erased = Sql("SELECT snapshot_id FROM db.t.refs")[0];
  Sql("INSERT INTO db.t VALUES (5)");
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t VERSION AS OF " + erased), Rows{"3"});
  Sql("VACUUM db.t RETAIN 0 HOURS FORCE");
  EXPECT_EQ(Ids(), (Rows{"2", "5", "11", "12"}));
}

TEST_P(DeltaCommit, AHistoryThatEndedAtAnErasedVersionFindsTheCheckpointAfterIt) {
  Job job(engine_, *catalog_, {"db", "t"}, Privilege::kManage);
  const std::string location = job.table()->location();
  Erase(job, {.where = "id = 1"});
  delta::Log fresh(store_, location);
  const int64_t latest = fresh.Latest()->version;
  const int64_t replayable = fresh.HistoryUpTo(latest).first_replayable;
  delta::Log overtaken(store_, location);
  overtaken.HistoryUpTo(replayable - 1);
  EXPECT_EQ(overtaken.HistoryUpTo(latest).first_replayable, replayable);
}

TEST_P(DeltaCommit, KeepsItsFilesIfItCannotTell) {
  const auto files = Files();
  store_->around_put = [](const auto&) { throw Lost(); };
  EXPECT_EQ(Failure("INSERT INTO db.t VALUES (3)").kind(), ErrorKind::kCommitUnknown);
  EXPECT_EQ(Files().size(), files.size() + 1);
  EXPECT_EQ(Ids(), (Rows{"1", "2", "11", "12"}));
}

TEST_P(DeltaCommit, TakesTheNextVersionWhenAnotherHasItsOwn) {
  store_->around_put = [&](const auto& put) {
    Other("INSERT INTO db.t VALUES (4)");
    put();
  };
  Sql("INSERT INTO db.t VALUES (3)");
  EXPECT_EQ(Ids(), (Rows{"1", "2", "3", "4", "11", "12"}));
}

TEST_P(DeltaCommit, RemovesOnlyItsOwnFilesWhenItIsRefused) {
  const auto before = Files();
  Sql("BEGIN; UPDATE db.t SET id = 3 WHERE id = 2");
  auto own = Files();
  std::erase_if(own, [&](const std::string& file) { return before.contains(file); });
  EXPECT_FALSE(own.empty());
  Other("UPDATE db.t SET id = 0 WHERE id = 1");
  auto others = Files();
  std::erase_if(others, [&](const std::string& file) { return own.contains(file); });
  EXPECT_EQ(Failure("COMMIT").kind(), ErrorKind::kConflict);
  EXPECT_EQ(Ids(), (Rows{"0", "2", "11", "12"}));
  EXPECT_EQ(Files(), others);
}

TEST_P(DeltaCommit, PassesChangesToOtherRows) {
  Overtaken("DELETE FROM db.t WHERE id = 1",
            "DELETE FROM db.t WHERE id = 11; INSERT INTO db.t VALUES (20)");
  Sql("COMMIT");
  EXPECT_EQ(Ids(), (Rows{"2", "12", "20"}));
}

TEST_P(DeltaCommit, IsRefusedByWhatItShouldHaveSeen) {
  const std::pair<const char*, const char*> kRaces[] = {
      {"DELETE FROM db.t WHERE id = 1", "INSERT INTO db.t VALUES (1)"},
      {"DELETE FROM db.t WHERE id = 2", "OPTIMIZE db.t"},
      {"ALTER TABLE db.t ADD CONSTRAINT positive CHECK (id > 0)", "INSERT INTO db.t VALUES (-1)"},
      {"INSERT INTO db.t VALUES (100)", "ALTER TABLE db.t ADD CONSTRAINT small CHECK (id < 50)"},
      {"RESTORE TABLE db.t TO VERSION AS OF 1", "INSERT INTO db.t VALUES (5)"}};
  for (const auto& [statement, rival] : kRaces) {
    Overtaken(statement, rival);
    const Rows left = Other("FROM db.t ORDER BY id");
    EXPECT_EQ(Failure("COMMIT").kind(), ErrorKind::kConflict) << statement;
    EXPECT_EQ(Ids(), left) << statement;
  }
}

TEST_P(DeltaCommit, CompactionKeepsRowsDeletedWhileItRuns) {
  Sql("INSERT INTO db.t VALUES (21)");
  // The second attempt carries the delete over, where the table has deletion vectors.
  std::vector<const char*> rivals = {"DELETE FROM db.t WHERE id = 11",
                                     "DELETE FROM db.t WHERE id = 1"};
  bool is_rival = false;
  store_->before_create = [&](const std::string&) {
    if (rivals.empty() || std::exchange(is_rival, true)) return;
    const char* rival = rivals.back();
    rivals.pop_back();
    Other(rival);
    is_rival = false;
  };
  Sql("OPTIMIZE db.t");
  EXPECT_TRUE(rivals.empty());
  EXPECT_EQ(Ids(), (Rows{"2", "12", "21"}));
  if (GetParam()) {
    EXPECT_EQ(Sql("SELECT record_count FROM db.t.files ORDER BY content"), (Rows{"4", "1"}));
  }
}

TEST_P(DeltaCommit, VacuumCountsFromAFilesRemoval) {
  clock_->now_ms += 20 * kDayMs;
  Sql("ALTER TABLE db.t SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true'); OPTIMIZE "
      "db.t");
  clock_->now_ms += 6 * kDayMs;
  Sql("VACUUM db.t");
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t VERSION AS OF 2"), Rows{"4"});
  clock_->now_ms += 2 * kDayMs;
  EXPECT_EQ(Sql("VACUUM db.t")[0].substr(0, 6), "2,0,2,");
  EXPECT_EQ(Failure("FROM db.t VERSION AS OF 2").kind(), ErrorKind::kNotFound);
  EXPECT_EQ(Ids(), (Rows{"1", "2", "11", "12"}));
}

}  // namespace
}  // namespace tarn::test
