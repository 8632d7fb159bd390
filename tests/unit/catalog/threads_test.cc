// What a server's threads share, used by several at once. TSan runs these too.
#include <thread>

#include "tarn/maintenance/runs.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class SharedCatalog : public WarehouseTest, public testing::WithParamInterface<const char*> {
 protected:
  static constexpr int kRounds = 12;

  // As a remote session, each has an engine of its own.
  std::jthread Repeating(const std::function<std::string(int)>& statement) {
    return std::jthread([this, statement] {
      Engine engine({.threads = 1, .memory = kGiB});
      sql::Session session(engine, [this](bool) -> Catalog& { return *catalog_; });
      for (int round = 0; round < kRounds; ++round)
        EXPECT_NO_THROW(Collect(session, statement(round)));
    });
  }
};

INSTANTIATE_TEST_SUITE_P(Format, SharedCatalog,
                         testing::Values("'format-version' = '3'", "'table_type' = 'delta'"));

TEST_P(SharedCatalog, KeepsEveryRowOfWritersBesideReadersAndMaintenance) {
  Sql(fmt::format("CREATE TABLE db.t (id bigint) TBLPROPERTIES ({})", GetParam()));
  const auto insert = [](int round) {
    return fmt::format("INSERT INTO db.t SELECT {} FROM range(2500)", round);
  };
  {
    const std::array threads = {
        Repeating(insert), Repeating(insert), Repeating([](int round) {
          return fmt::format("SELECT count(*) FROM db.t WHERE id > {}", round);
        }),
        Repeating([](int) { return "DESCRIBE HISTORY db.t; SHOW TABLES IN db"; })};
    for (int round = 0; round < kRounds; ++round) {
      Job job(engine_, *catalog_, {"db", "t"}, Privilege::kModify);
      Optimize(job, {});
    }
  }
  EXPECT_EQ(Sql("SELECT count(*), sum(id) FROM db.t"), Rows{"60000,330000"});
}

using OpenTransaction = WarehouseTest;

TEST_F(OpenTransaction, IsRefusedOnceOrphanDeletionMayHaveTakenItsFiles) {
  Sql("CREATE TABLE db.t (id int); BEGIN; INSERT INTO db.t VALUES (1)");
  clock_->now_ms += 4 * kDayMs;
  Other("VACUUM db.t");
  EXPECT_EQ(Failure("COMMIT").kind(), ErrorKind::kConflict);
  EXPECT_EQ(Sql("FROM db.t"), Rows{});
}

}  // namespace
}  // namespace tarn::test
