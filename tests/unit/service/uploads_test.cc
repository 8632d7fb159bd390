#include "tarn/service/uploads.h"

#include "unit/support/warehouse_test.h"

namespace tarn::test {
namespace {

// Runs each test on both formats, with one uploaded file.
class Uploading : public WarehouseTest, public testing::WithParamInterface<std::string> {
 protected:
  Uploading() {
    Sql("CREATE TABLE db.t (id int) USING " + GetParam());
    file_ = Send("1");
  }

  Uploads Open() { return {*catalog_, {"db", "t"}}; }

  std::string Send(const std::string& id) {
    return Open().Receive("a.csv", [&](const auto& take) { take("id\n" + id); }).id;
  }
  Upload Process(const std::string& file) { return Open().Process(engine_, {{file}}, {})[0]; }

  // Runs `work` once, just before the next commit takes effect.
  void BeforeCommit(const std::function<void()>& work) {
    if (GetParam() == "iceberg") {
      pointers_->before_swap = work;
      return;
    }
    store_->around_put = [=](const std::function<void()>& put) {
      work();
      put();
    };
  }

  Rows Ids() { return Sql("FROM db.t ORDER BY id"); }

  std::string file_;
};

INSTANTIATE_TEST_SUITE_P(Format, Uploading, testing::Values("iceberg", "delta"));

TEST_P(Uploading, CompletesAFileWhoseCommitLandedBeforeACrash) {
  Database& database = pointers_->database();
  database.Run(
      "CREATE TRIGGER crash BEFORE UPDATE ON tarn_uploads BEGIN SELECT RAISE(FAIL, 'crash'); END");
  EXPECT_THROW(Process(file_), Error);
  database.Run("DROP TRIGGER crash");
  Sql("INSERT INTO db.t VALUES (5)");
  Process(Send("2"));
  const Upload upload = Process(file_);
  EXPECT_EQ(Ids(), (Rows{"1", "2", "5"}));
  EXPECT_EQ(Sql("FROM db.t VERSION AS OF " + std::to_string(upload.snapshot.value())), Rows{"1"});
  EXPECT_THROW(Open().Delete(file_), Error);
}

TEST_P(Uploading, KeepsAFilePendingWhoseCommitNeverLanded) {
  BeforeCommit([] { throw Error(ErrorKind::kCommitUnknown, "crash"); });
  EXPECT_THROW(Process(file_), Error);
  Process(Send("2"));
  EXPECT_EQ(Open().Get(file_).status, Upload::kPending);
  Process(file_);
  EXPECT_EQ(Ids(), (Rows{"1", "2"}));
}

TEST_P(Uploading, LoadsOnceWhenAnotherRequestOvertakesIt) {
  BeforeCommit([&] { Process(file_); });
  EXPECT_TRUE(Process(file_).is_completed());
  EXPECT_EQ(Ids(), Rows{"1"});
}

TEST_P(Uploading, LoadsBothWhenAnotherFileOvertakesIt) {
  const std::string other = Send("2");
  BeforeCommit([&] { Process(other); });
  Process(file_);
  EXPECT_EQ(Ids(), (Rows{"1", "2"}));
}

TEST_P(Uploading, DoesNotLoadAFileThatIsDeletedJustBeforeItsCommit) {
  BeforeCommit([&] { Open().Delete(file_); });
  EXPECT_THROW(Process(file_), Error);
  EXPECT_EQ(Ids(), Rows());
}

TEST_P(Uploading, ReplacesTheRowsOfACommitThatOvertakesIt) {
  BeforeCommit([&] { Other("INSERT INTO db.t VALUES (5)"); });
  Open().Process(engine_, {{file_}, /*replaces=*/true}, {});
  EXPECT_EQ(Ids(), Rows{"1"});
}

}  // namespace
}  // namespace tarn::test
