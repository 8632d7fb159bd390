#include "tarn/maintenance/runs.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class Expiry : public WarehouseTest {
 protected:
  Expiry() {
    Sql("CREATE TABLE db.t AS SELECT 1 AS id; INSERT OVERWRITE db.t VALUES (2)");
    first_ = Sql("SELECT snapshot_id FROM db.t.snapshots ORDER BY committed_at")[0];
  }

  static constexpr const char* kVacuum = "VACUUM db.t RETAIN 0 HOURS FORCE";
  std::string first_;
};

TEST_F(Expiry, SparesASnapshotThatIsTaggedWhileItRuns) {
  pointers_->before_swap = [&] {
    Other("ALTER TABLE db.t CREATE TAG late AS OF VERSION " + first_);
  };
  Sql(kVacuum);
  EXPECT_EQ(Sql("FROM db.t VERSION AS OF 'late'"), Rows{"1"});
}

TEST_F(Expiry, SparesASnapshotThatIsRestoredWhileItRuns) {
  pointers_->before_swap = [&] { Other("RESTORE TABLE db.t TO VERSION AS OF " + first_); };
  Sql(kVacuum);
  EXPECT_EQ(Sql("FROM db.t"), Rows{"1"});
}

TEST_F(Expiry, IsRefusedOnATableThatWasTaggedAfterItWasRead) {
  const TablePtr staged =
      catalog_->LoadTable({"db", "t"})->Stage(alter::Expire{{std::stoll(first_)}});
  Other("ALTER TABLE db.t CREATE TAG late AS OF VERSION " + first_);
  EXPECT_THROW(catalog_->Commit(staged), Error);
  EXPECT_EQ(Sql("FROM db.t VERSION AS OF 'late'"), Rows{"1"});
}

TEST_F(Expiry, DeletesNothingUnlessItsCommitIsKnownToHaveLanded) {
  const std::set<std::string> before = Files();
  pointers_->before_swap = [] { throw Error(ErrorKind::kCommitUnknown, "no reply"); };
  EXPECT_EQ(Failure(kVacuum).kind(), ErrorKind::kCommitUnknown);
  EXPECT_TRUE(std::ranges::includes(Files(), before));
}

TEST_F(Expiry, StopsBeforeDeletingWhenMaintenanceIsPausedMeanwhile) {
  const std::set<std::string> before = Files();
  pointers_->after_swap = [&] { catalog_->optimizers().SetPaused(Scope::OfNamespace(""), true); };
  EXPECT_EQ(Failure(kVacuum).kind(), ErrorKind::kDenied);
  EXPECT_TRUE(std::ranges::includes(Files(), before));
}

// Snapshot n is the nth of a line, and `days[n]` old.
std::vector<Version> LineAged(const std::vector<int64_t>& days) {
  std::vector<Version> line;
  line.reserve(days.size());
  for (const int64_t age : days)
    line.push_back({std::ssize(line), std::ssize(line) - 1, -age * kDayMs});
  return line;
}

std::vector<SnapshotId> ExpiredOf(const std::vector<Version>& line) {
  return PlanExpiry(line, {{"main", {line.back().id}}}, {.max_snapshot_age_ms = 5 * kDayMs}, 0)
      .snapshots;
}

TEST(Retention, KeepsTheYoungAncestorsOfABackdatedSnapshot) {
  EXPECT_EQ(ExpiredOf(LineAged({9, 2, 8, 1})), std::vector<SnapshotId>{0});
}

TEST(Retention, KeepsTheWayToAnotherWritersLatestMarker) {
  auto line = LineAged({20, 19, 18, 17});
  line[0].summary = line[1].summary = {{"kafka.connect.offsets.control.group", "{}"}};
  EXPECT_EQ(ExpiredOf(line), std::vector<SnapshotId>{0});
}

TEST(Retention, KeepsAnOldMarkerOnlyWhileNobodyElseWrites) {
  auto line = LineAged({90, 80, 70});
  line[1].summary = {{"flink.job-id", "a"}};
  EXPECT_EQ(ExpiredOf(line), (std::vector<SnapshotId>{0, 1}));
  line[2].changes_rows = false;
  EXPECT_EQ(ExpiredOf(line), std::vector<SnapshotId>{0});
}

TEST(Orphans, OfUnknownAgeStayAndARewrittenOneIsMarkedAgain) {
  const std::vector<ObjectInfo> files = {{"unknown", 1}, {"marked", 1, 100}, {"rewritten", 1, 600}};
  const OrphanPlan plan =
      PlanOrphans(files, {{"marked", 500}, {"rewritten", 500}, {"referenced", 500}},
                  {.window_ms = 0, .marked_ms = 400}, 1000);
  ASSERT_EQ(plan.deleted.size(), 1);
  EXPECT_EQ(plan.deleted[0].location, "marked");
  EXPECT_EQ(plan.marks, (std::map<std::string, int64_t>{{"rewritten", 1000}}));
}

}  // namespace

}  // namespace tarn::test
