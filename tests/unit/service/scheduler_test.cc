#include "tarn/service/scheduler.h"

#include <future>
#include <ranges>

#include "tarn/base/text.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class Scheduling : public WarehouseTest {
 protected:
  Scheduling() { Restart(); }

  void Restart(Resources budget = {1, kGiB}) {
    scheduler_.emplace(*catalog_, SchedulerSettings{.budget = budget}, Resources(),
                       [this](const TableName& table, const OptimizerRun& run) {
                         const std::scoped_lock lock(mutex_);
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

  // The tables whose jobs start while no job can finish.
  std::multiset<std::string> StartedTogether() {
    std::promise<void> release;
    store_->before_create = [released = release.get_future().share()](const std::string&) {
      released.wait();
    };
    for (int round = 0; round < 10; ++round) {
      clock_->now_ms += 1000;
      scheduler_->Step();
    }
    release.set_value();
    scheduler_->Settle();
    store_->before_create = nullptr;
    return std::exchange(runs_, {}) | std::ranges::to<std::multiset>();
  }

  std::mutex mutex_;
  Rows runs_;
  std::optional<Scheduler> scheduler_;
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

TEST_F(Scheduling, CompactionsDoNotHoldOffARunThatWasCutOff) {
  Fill("t", 9);
  OptimizerRun cut_off{.type = "retention", .status = "cancelled", .started_ms = clock_->NowMs()};
  catalog_->optimizers().Save(*catalog_->LoadTable({"db", "t"}), cut_off);
  EXPECT_EQ(After(kHourMs), (Rows{"t retention succeeded", "t compaction succeeded"}));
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

TEST_F(Scheduling, RunsAsManyJobsAsItsThreadsAllowAndDividesItsMemory) {
  for (const char* name : {"a", "b", "c", "d"}) Fill(name, 4);
  Restart({2, kGiB});
  EXPECT_EQ(scheduler_->share().memory, kGiB);
  EXPECT_EQ(StartedTogether().size(), 1);
  Restart({4, kGiB});
  EXPECT_EQ(scheduler_->share().memory, kGiB / 2);
  EXPECT_EQ(scheduler_->share().threads, 2);
  EXPECT_EQ(StartedTogether().size(), 2);
}

TEST_F(Scheduling, RunsOneJobOnATableWhateverIsDue) {
  Fill("t", 4);
  clock_->now_ms += 10 * kDayMs;
  Restart({8, kGiB});
  std::multiset<std::string> runs;
  for (int round = 0; round < 3; ++round) {
    const auto together = StartedTogether();
    // Only a job that writes can be held, so the others may each have run before it.
    EXPECT_LE(together.count("t compaction succeeded") + together.count("t retention succeeded"),
              1);
    runs.insert(together.begin(), together.end());
  }
  EXPECT_EQ(runs, (std::multiset<std::string>{"t compaction succeeded",
                                              "t orphan-file-deletion succeeded",
                                              "t retention succeeded"}));
}

TEST_F(Scheduling, PassesOverATableWithAManualJobAndComesBack) {
  Fill("busy", 9);
  Fill("free", 4);
  auto turn = catalog_->optimizers().TakeTurn(*catalog_->LoadTable({"db", "busy"}), {});
  EXPECT_EQ(After(0), Rows{"free compaction succeeded"});
  turn.reset();
  EXPECT_EQ(After(0), Rows{});
  EXPECT_EQ(After(BackoffMs(1)), Rows{"busy compaction succeeded"});
}

TEST_F(Scheduling, NoticesADeltaCommitThatPassedTheCatalogBy) {
  Keep(OptimizerType::kCompaction);
  Sql("CREATE TABLE db.t (id int) USING delta TBLPROPERTIES "
      "('optimize_rewrite_data_file_threshold' = '4')");
  Fill("t", 3);
  EXPECT_EQ(After(0), Rows{});
  Catalog other(std::make_unique<PointerStore>(":memory:"), folder_ + "/other", store_, clock_);
  other.Register({"db", "t"}, catalog_->LoadTable({"db", "t"})->location(), {.take_over = true});
  const TablePtr table = other.LoadTable({"db", "t"});
  const FilePtr original = table->Plan(table->Head(), {}).tasks[0].file;
  auto copy = std::make_shared<DataFile>(*original);
  store_->Put(copy->path = table->NewDataPath({}, {}), store_->Get(original->path));
  other.Commit(table->Stage({.added = {copy}}, nullptr));
  EXPECT_EQ(After(1000), Rows{"t compaction succeeded"});
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t"), Rows{"8"});
}

TEST_F(Scheduling, OpensNoFileOfAnIdleTable) {
  Sql("CREATE TABLE db.delta USING delta AS SELECT 1 AS id");
  Fill("t", 2);
  After(0);
  store_->files_opened = 0;
  Fill("other", 0);
  EXPECT_EQ(After(kHourMs), Rows{});
  EXPECT_EQ(store_->files_opened, 0);
}

}  // namespace

}  // namespace tarn::test
