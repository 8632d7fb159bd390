#include "tarn/maintenance/cluster_rewrite.h"

#include <filesystem>

#include "tarn/maintenance/runs.h"
#include "tarn/maintenance/task_codec.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

// Runs each task twice, in this process.
class TwiceOver final : public Cluster {
 public:
  TwiceOver(Engine& engine, StorePtr store) : engine_(engine), store_(std::move(store)) {}

  int64_t threshold() const override { return 0; }

  std::vector<std::string> Run(const std::string& /*title*/, const std::string& shared,
                               std::span<const std::string> tasks,
                               const std::stop_token& stop) const override {
    std::vector<std::string> results;
    for (const std::string& task : tasks) {
      RunRewriteTask(engine_, store_, shared, task, stop);
      RewrittenFiles result =
          DecodeResult(RunRewriteTask(engine_, store_, shared, task, stop), task);
      after_task(result);
      results.push_back(Encode(result, task));
    }
    after_all(results);
    return results;
  }

  std::function<void(RewrittenFiles&)> after_task = [](RewrittenFiles&) {};
  std::function<void(std::vector<std::string>&)> after_all = [](std::vector<std::string>&) {};

 private:
  Engine& engine_;
  StorePtr store_;
};

class OnCluster : public WarehouseTest, public testing::WithParamInterface<const char*> {
 protected:
  OnCluster() {
    Sql(fmt::format(R"(CREATE TABLE db.t (n bigint, s string, p decimal(20, 2), q string, f double)
                       PARTITIONED BY (p, q) TBLPROPERTIES ({}))",
                    GetParam()));
    for (int file = 0; file < 3; ++file)
      Sql(fmt::format(
          R"(INSERT INTO db.t SELECT range * 3 + {}, md5(range::VARCHAR), -1.5 + range % 2,
                           if(range % 2 = 0, 'é', NULL), if(range = 4, 'NaN'::double, range) FROM range(6000))",
          file));
    Sql("DELETE FROM db.t WHERE n % 5 = 0 AND q IS NULL");
  }

  OptimizeReport Compact(const OptimizeRequest& request = {}) {
    const Catalog catalog(std::make_unique<PointerStore>(folder_ + "/catalog.db"), folder_, store_,
                          clock_, {.cluster = cluster_});
    Job job(engine_, catalog, {"db", "t"}, Privilege::kModify);
    return Optimize(job, request);
  }

  Rows All() {
    const bool has_ids = catalog_->LoadTable({"db", "t"})->has_row_lineage();
    return Sql(
        fmt::format("SELECT *{} FROM db.t WHERE f > 1 ORDER BY n", has_ids ? ", _row_id" : ""));
  }

  void ExpectRefused(std::string_view cause) {
    const Rows files = Sql("SELECT file_path FROM db.t.files ORDER BY 1");
    try {
      Compact();
      ADD_FAILURE() << "it was committed";
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).contains(cause)) << error.what();
    }
    EXPECT_EQ(Sql("SELECT file_path FROM db.t.files ORDER BY 1"), files);
  }

  std::shared_ptr<TwiceOver> cluster_ = std::make_shared<TwiceOver>(engine_, store_);
};

INSTANTIATE_TEST_SUITE_P(
    Format, OnCluster,
    testing::Values("'format-version' = '2'", "'format-version' = '3'",
                    "'table_type' = 'delta', 'delta.enableDeletionVectors' = 'true'"));

TEST_P(OnCluster, KeepsTheRowsAndCommitsOneAttemptOfEachTask) {
  const Rows before = All();
  for (const OptimizeRequest& request :
       {OptimizeRequest(), {.strategy = Strategy::kZOrder, .columns = "s, n"}}) {
    const OptimizeReport report = Compact(request);
    EXPECT_EQ(report.cluster_tasks, 2);
    EXPECT_EQ(Sql("SELECT count(*) FROM db.t.files"), Rows{"2"});
    EXPECT_EQ(All(), before);
    EXPECT_EQ(Compact(request).commits, 0);
  }
}

TEST_P(OnCluster, KeepsRowsDeletedWhileItRan) {
  Rows expected;
  cluster_->after_all = [&](auto&) {
    Other("DELETE FROM db.t WHERE n % 11 = 0");
    expected = All();
  };
  EXPECT_EQ(Compact().conflicts, 1);
  EXPECT_EQ(All(), expected);
}

TEST_P(OnCluster, RefusesAResultThatHasLostRows) {
  cluster_->after_task = [](RewrittenFiles& result) { result.files.clear(); };
  ExpectRefused("0 rows");
}

TEST_P(OnCluster, RefusesAFileThatIsNotInTheStore) {
  cluster_->after_task = [](RewrittenFiles& result) {
    std::filesystem::remove(result.files[0]->path);
  };
  ExpectRefused("missing");
}

TEST_P(OnCluster, RefusesOneTasksResultForAnother) {
  cluster_->after_all = [](std::vector<std::string>& results) { results[1] = results[0]; };
  ExpectRefused("that of another");
}

}  // namespace
}  // namespace tarn::test
