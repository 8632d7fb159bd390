#include "tarn/service/scheduler.h"

#include "tarn/base/text.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class Scheduling : public WarehouseTest {
 protected:
  Scheduling() { Restart(); }

  void Restart() {
    scheduler_.emplace(*catalog_, SchedulerSettings{.budget = {1, kGiB}}, Resources(),
                       [this](const TableName& table, const OptimizerRun& run) {
                         runs_.push_back(Join(std::vector{table.name, run.type, run.status}, " "));
                       });
  }

  void Fill(const std::string& name, int files) {
    Sql("CREATE TABLE IF NOT EXISTS db." + name +
        " (id int) TBLPROPERTIES ('optimize_rewrite_data_file_threshold' = '4')");
    for (int i = 0; i < files; ++i) Sql("INSERT INTO db." + name + " VALUES (1), (2)");
  }

  // The runs that are due after so much time.
  Rows After(int64_t ms) {
    clock_->now_ms += ms;
    for (int round = 0; round < 10; ++round) {
      scheduler_->Step();
      scheduler_->Settle();
    }
    return std::exchange(runs_, {});
  }

  void Keep(OptimizerType only) {
    for (const OptimizerType type : kOptimizerTypes) {
      if (type != only)
        ChangeOptimizer(*catalog_, Scope::OfNamespace(""), nullptr, type,
                        {OptimizerChange::kTurnOff});
    }
  }

  std::optional<Scheduler> scheduler_;
  Rows runs_;
};

TEST_F(Scheduling, TakesTheGreatestBenefitFirstAndThenRests) {
  Fill("a", 5);
  Fill("b", 9);
  Fill("c", 3);
  EXPECT_EQ(After(0), (Rows{"b compaction succeeded", "a compaction succeeded"}));
  EXPECT_EQ(After(kHourMs), Rows{});
}

TEST_F(Scheduling, CompactsAFewFilesOnceTheyHaveSettled) {
  Keep(OptimizerType::kCompaction);
  Fill("t", 2);
  EXPECT_EQ(After(23 * kHourMs), Rows{});
  EXPECT_EQ(After(2 * kHourMs), Rows{"t compaction succeeded"});
  EXPECT_EQ(After(100 * kDayMs), Rows{});
}

TEST_F(Scheduling, LeavesAnHourBetweenRewritesForDeletesAlone) {
  Sql("CREATE TABLE db.t AS FROM range(10); DELETE FROM db.t WHERE range = 1");
  EXPECT_EQ(After(0), Rows{"t compaction succeeded"});
  Sql("DELETE FROM db.t WHERE range = 2");
  EXPECT_EQ(After(kHourMs * 9 / 10), Rows{});
  EXPECT_EQ(After(kHourMs * 2 / 10), Rows{"t compaction succeeded"});
}

TEST_F(Scheduling, KeepsItsRateThroughRestarts) {
  Keep(OptimizerType::kRetention);
  Fill("t", 1);
  EXPECT_EQ(After(11 * kHourMs), Rows{});
  EXPECT_EQ(After(14 * kHourMs), Rows{"t retention succeeded"});
  Restart();
  EXPECT_EQ(After(21 * kHourMs), Rows{});
  Restart();
  EXPECT_EQ(After(6 * kHourMs), Rows{"t retention succeeded"});
}

TEST_F(Scheduling, SpreadsTablesThatWereMadeTogether) {
  Keep(OptimizerType::kRetention);
  for (int i = 0; i < 40; ++i) Fill(fmt::format("t{}", i), 1);
  const size_t early = After(18 * kHourMs).size();
  EXPECT_GT(early, 0);
  while (!After(0).empty()) {
  }
  EXPECT_FALSE(After(7 * kHourMs).empty());
}

TEST_F(Scheduling, WaitsLongerAfterEachFailureEvenAcrossARestart) {
  Fill("t", 4);
  store_->Delete(Sql("SELECT file_path FROM db.t.files")[0]);
  EXPECT_EQ(After(0), Rows{"t compaction failed"});
  for (int failures = 1; failures < 5; ++failures) {
    Restart();
    EXPECT_EQ(After((1000 << failures) - 1), Rows{});
    EXPECT_EQ(After(1), Rows{"t compaction failed"});
  }
}

TEST_F(Scheduling, OpensNoFileOfAnIdleTable) {
  Fill("t", 2);
  After(0);
  store_->files_opened = 0;
  Fill("other", 0);
  EXPECT_EQ(After(kHourMs), Rows{});
  EXPECT_EQ(store_->files_opened, 0);
}

}  // namespace

}  // namespace tarn::test
