#include <array>
#include <functional>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/maintenance/check.h"
#include "tarn/maintenance/runs.h"
#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

class Compaction : public WarehouseTest {
 protected:
  // `meanwhile` runs between writing the files and committing them, the first time only.
  OptimizeReport Run(const std::string& name, std::function<void()> meanwhile = {},
                     const OptimizeRequest& request = {}) {
    pointers_->before_swap = std::move(meanwhile);
    Job job(engine_, *catalog_, {"db", name}, Privilege::kModify);
    return Optimize(job, request);
  }

  // Runs each step at one of the compaction's attempts to commit.
  std::function<void()> InTurn(const std::vector<std::string>& steps) {
    if (steps.empty()) return nullptr;
    return [this, steps] {
      Other(steps[0]);
      pointers_->before_swap = InTurn({steps.begin() + 1, steps.end()});
    };
  }

  void DeleteByEquality(const std::string& keys) {
    Other("CREATE OR REPLACE TABLE db.keys AS " + keys);
    const TablePtr source = catalog_->LoadTable({"db", "keys"});
    auto deletes = std::make_shared<DataFile>(*source->Plan(source->Head(), {}).tasks[0].file);
    deletes->content = Content::kEqualityDeletes;
    deletes->equality_ids = {1};
    deletes->file_sequence.reset();
    deletes->partition = deletes_partition_;
    catalog_->Commit(catalog_->LoadTable({"db", "t"})
                         ->Stage({.kind = Change::kModify, .added = {deletes}}, nullptr));
  }

  Values deletes_partition_;  // In the table's first spec.
};

// Null rates, distinct counts and list lengths differ from one input to the next, so that a column
// has a dictionary in some inputs and none in others.
std::string RandomRows(std::mt19937& random, int first, int count) {
  const auto value = [&](std::string_view form) {
    const int nulls = std::array{0, 0, 30, 97, 100}[random() % 5];
    const std::string number = fmt::format("(hash(i * 64 + {}) % {})::BIGINT", random() % 64,
                                           std::array{1, 3, 300, 1'000'000}[random() % 4]);
    return fmt::format("CASE WHEN hash(i * 64 + {}) % 100 >= {} THEN {} END", random() % 64, nulls,
                       fmt::format(fmt::runtime(form), number));
  };
  const std::vector<std::string> columns = {
      value("{}"),
      value("CASE WHEN i % 50 = 0 THEN 'nan'::DOUBLE ELSE {} / 8 END"),
      value("'é' || {}"),
      value("{} % 2 = 0"),
      value("-{} / 4"),
      value("md5({}::VARCHAR)::UUID"),
      value("[x * 3 FOR x IN range({} % 4)]"),
      value("{{a: {0}, b: [NULL, 'v' || {0}]}}"),
      value("MAP {{'k' || {0} % 5: nullif({0} % 3, 0)}}")};
  return fmt::format("SELECT i, {} FROM range({}, {}) t(i)", Join(columns, ", "), first,
                     first + count);
}

TEST_F(Compaction, GivesTheSameRowsAndStatisticsBySplicingAsByRewriting) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    const std::string codec = std::array{"zstd", "snappy", "uncompressed"}[seed % 3];
    for (const std::string name : {"spliced", "rewritten"}) {
      Sql(
          fmt::format("DROP TABLE IF EXISTS db.{0} PURGE; CREATE TABLE db.{0} (id bigint NOT NULL, "
                      "n bigint, f double, s string, b boolean, "
                      "d decimal(30,2), u uuid, l array<int>, st struct<a: int, b: array<string>>, "
                      "m map<string, int>) "
                      "TBLPROPERTIES ('format-version' = '{1}', 'write_compression' = '{2}')",
                      name, 2 + seed % 2, name == "spliced" ? codec : "gzip"));
    }
    Sql("CREATE OR REPLACE TEMP TABLE expected AS FROM db.spliced");
    for (int input = 0, first = 0; input < 2 + seed % 4; ++input) {
      const int count = 2000 + static_cast<int>(random() % (input == 1 ? 45'000 : 3000));
      const std::string rows = RandomRows(random, std::exchange(first, first + count), count);
      for (const char* table : {"db.spliced", "db.rewritten", "expected"})
        Sql(fmt::format("INSERT INTO {} {}", table, rows));
    }
    // Inputs with another codec than the table's cannot be spliced.
    Sql(fmt::format("ALTER TABLE db.rewritten SET TBLPROPERTIES ('write_compression' = '{}')",
                    codec));
    const OptimizeReport spliced = Run("spliced");
    const OptimizeReport rewritten = Run("rewritten");
    ASSERT_EQ(spliced.moved.page_splice, spliced.bytes_in);
    ASSERT_EQ(rewritten.moved.rewrite, rewritten.bytes_in);

    const auto differences = [&](const std::string& a, const std::string& b) {
      return Sql(fmt::format(
          "SELECT count(*) FROM (({0} EXCEPT ALL {1}) UNION ALL ({1} EXCEPT ALL {0}))", a, b));
    };
    for (const char* filter :
         {"true", "n < 2", "f > 100", "s = 'é1'", "st.a IS NULL", "d >= -0.25"}) {
      EXPECT_EQ(differences(fmt::format("FROM db.spliced WHERE {}", filter),
                            fmt::format("FROM expected WHERE {}", filter)),
                Rows{"0"})
          << filter;
    }
    const std::string rows =
        seed % 2 == 1 ? "SELECT *, _row_id, _last_updated_sequence_number FROM db." : "FROM db.";
    EXPECT_EQ(differences(rows + "spliced", rows + "rewritten"), Rows{"0"});
    const std::string stats =
        "SELECT record_count, value_counts, null_value_counts, nan_value_counts, lower_bounds, "
        "upper_bounds FROM db.";
    EXPECT_EQ(Sql(stats + "spliced.files"), Sql(stats + "rewritten.files"));
    EXPECT_EQ(CheckTable(engine_, *catalog_->LoadTable({"db", "spliced"}), true, {}).faults,
              Rows{});
  }
}

TEST_F(Compaction, KeepsRowsDeletedByAConcurrentWriter) {
  for (const int version : {2, 3}) {
    Sql(
        fmt::format("CREATE OR REPLACE TABLE db.t (id int) TBLPROPERTIES ('format-version' = '{}');"
                    "INSERT INTO db.t VALUES (1), (2); INSERT INTO db.t VALUES (3)",
                    version));
    EXPECT_EQ(Run("t", InTurn({"DELETE FROM db.t WHERE id = 1"})).conflicts, 1);
    EXPECT_EQ(Sql("FROM db.t ORDER BY id"), (Rows{"2", "3"}));
    EXPECT_EQ(Sql("SELECT content, record_count FROM db.t.files"), Rows{"0,2"});
  }
}

TEST_F(Compaction, CarriesOverDeletesThatKeepLanding) {
  for (const int version : {2, 3}) {
    for (const char* columns : {"", "id DESC"}) {
      Sql(fmt::format(
          "DROP TABLE IF EXISTS db.t PURGE; CREATE TABLE db.t (id int, n int) PARTITIONED BY "
          "(bucket(2, id)) "
          "TBLPROPERTIES ('format-version' = '{}', 'write.target-file-size-bytes' = '9000');"
          "INSERT INTO db.t SELECT range, hash(range) % 1e9 FROM range(6000); INSERT INTO db.t "
          "VALUES (-1, 0)",
          version));
      const OptimizeReport report = Run(
          "t",
          InTurn({"DELETE FROM db.t WHERE id % 10 = 0", "DELETE FROM db.t WHERE id % 10 = 1",
                  "UPDATE db.t SET n = -1 WHERE id % 10 = 2", "DELETE FROM db.t WHERE id = -1"}),
          {.columns = columns, .full = true});
      EXPECT_EQ(report.conflicts, 1);
      EXPECT_GT(report.files_out, 2);
      EXPECT_EQ(Sql("SELECT count(*), count(DISTINCT id), min(id % 10), count(*) FILTER (n = -1), "
                    "count(*) FILTER (id % 10 = 2) FROM db.t"),
                Rows{"4800,4800,2,600,600"});
      EXPECT_EQ(Sql("SELECT operation FROM db.t.snapshots ORDER BY committed_at DESC LIMIT 1"),
                Rows{"replace"});
      EXPECT_EQ(CheckTable(engine_, *catalog_->LoadTable({"db", "t"}), true, {}).faults, Rows{});
    }
  }
}

TEST_F(Compaction, DoesNotKeepDeletesThatWereRolledBackMeanwhile) {
  Sql("CREATE TABLE db.t AS FROM range(4); INSERT INTO db.t VALUES (4); ALTER TABLE db.t CREATE "
      "TAG whole");
  Run("t", InTurn({"DELETE FROM db.t WHERE range = 1", "DELETE FROM db.t WHERE range = 2",
                   "RESTORE TABLE db.t TO VERSION AS OF 'whole'"}));
  EXPECT_EQ(Sql("SELECT count(range) FROM db.t"), Rows{"5"});
}

TEST_F(Compaction, DoesNotMoveARowAwayFromAnEqualityDeleteInItsOldPartition) {
  Sql("CREATE TABLE db.t (id int, p int) PARTITIONED BY (p); INSERT INTO db.t VALUES (1, 7), (2, "
      "7);"
      "ALTER TABLE db.t DROP PARTITION FIELD p");
  deletes_partition_ = {7};
  EXPECT_EQ(Run("t", [&] { DeleteByEquality("SELECT 1 AS id"); }).conflicts, 1);
  EXPECT_EQ(Sql("SELECT id FROM db.t"), Rows{"2"});
}

TEST_F(Compaction, CommitsOverAConcurrentAppendWithoutPlanningAgain) {
  Sql("CREATE TABLE db.t (id int); INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)");
  EXPECT_EQ(Run("t", InTurn({"INSERT INTO db.t VALUES (3)"})).conflicts, 0);
  EXPECT_EQ(Sql("FROM db.t ORDER BY id"), (Rows{"1", "2", "3"}));
}

TEST_F(Compaction, LeavesAnEqualityDeleteThatLandedMeanwhileInForce) {
  Sql("CREATE TABLE db.t (id int) TBLPROPERTIES ('commit.manifest.min-count-to-merge' = '0');"
      "INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)");
  const OptimizeReport report = Run("t", [&] {
    DeleteByEquality("SELECT 1 AS id");
    Other("INSERT INTO db.t VALUES (1), (3)");
  });
  EXPECT_EQ(report.conflicts, 0);
  EXPECT_EQ(Sql("FROM db.t ORDER BY id"), (Rows{"1", "2", "3"}));
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t.delete_files"), Rows{"1"});
}

TEST_F(Compaction, GivesUpWhenAnEarlierPartitioningBecomesCurrentAgain) {
  Sql("CREATE TABLE db.t (p int, q int) PARTITIONED BY (p);"
      "INSERT INTO db.t VALUES (1, 1), (1, 2), (2, 1); ALTER TABLE db.t ADD PARTITION FIELD q");
  EXPECT_THROW(
      Run("t",
          [&] { Other("DELETE FROM db.t WHERE q = 2; ALTER TABLE db.t DROP PARTITION FIELD q"); }),
      Error);
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t WHERE p = 2"), Rows{"1"});
}

TEST_F(Compaction, PlansAndCountsWithoutOpeningADataFile) {
  Sql("CREATE TABLE db.t (id int); INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)");
  EXPECT_EQ(Run("t", {}, {.dry_run = true}).files_in, 2);
  EXPECT_EQ(Sql("SELECT count(*) FROM db.t"), Rows{"2"});
  EXPECT_EQ(store_->data_files_opened, 0);
}

}  // namespace

}  // namespace tarn::test
