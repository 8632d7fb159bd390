#include <thread>

#include "fuzz/targets.h"
#include "support/collector.h"
#include "tarn/base/sleep.h"

namespace tarn::fuzz {
namespace {

// As for a caller of the server, whose statements reach no file outside the warehouse in memory.
class Sandbox {
 public:
  Sandbox() { Reset(); }

  void Run(std::string_view script) {
    if (session_.in_transaction()) test::Collect(session_, "ROLLBACK");
    if (catalog_.Generation() != generation_) Reset();
    const std::stop_source stop;
    const std::jthread alarm([&](const std::stop_token& done) {
      SleepUnlessStopped(done, std::chrono::seconds(2));
      std::stop_source(stop).request_stop();
    });
    test::Collect(session_, std::string(script), stop.get_token());
  }

 private:
  static Catalog Empty() {
    return Catalog(std::make_unique<PointerStore>(":memory:"), "s3://lake/warehouse",
                   std::make_shared<test::MemoryStore>(), std::make_shared<SystemClock>())
        .As(Caller::Administrator("fuzzer", /*is_remote=*/true));
  }

  void Reset() {
    catalog_ = Empty();
    test::Collect(session_, R"(
        CREATE DATABASE db; USE db;
        CREATE TABLE db.t (id int, v string, ts timestamp, s struct<a: int, b: array<string>>))");
    generation_ = catalog_.Generation();
  }

  Engine engine_{{.threads = 1, .memory = 256 * kMiB}};
  Catalog catalog_ = Empty();
  sql::Session session_{engine_, [this](bool) -> Catalog& { return catalog_; }};
  int64_t generation_ = 0;
};

}  // namespace

void Sql(std::string_view input) {
  // Never destroyed, since DuckDB's own globals may go first.
  static Sandbox& sandbox = *new Sandbox;
  sql::CompleteLength(input);
  sandbox.Run(input);
}

}  // namespace tarn::fuzz
