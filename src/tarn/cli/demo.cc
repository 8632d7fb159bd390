// tarn demo: the main job, end to end, on generated events.
#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/cli/commands.h"
#include "tarn/cli/output.h"
#include "tarn/cli/showcase.h"
#include "tarn/maintenance/runs.h"
#include "tarn/server/log.h"
#include "tarn/service/table_jobs.h"

namespace tarn::cli {
namespace {

constexpr int kRowsPerCommit = 5000;

constexpr std::string_view kCreate = R"(
  CREATE DATABASE IF NOT EXISTS demo;
  CREATE TABLE demo.events (id bigint NOT NULL, ts timestamp, user_id int, kind string, country string, amount decimal(9,2))
  PARTITIONED BY (day(ts)))";

// Six events a second, from a hash of their number.
constexpr std::string_view kInsert = R"(
  INSERT INTO demo.events
  SELECT i, TIMESTAMP '2026-01-01' + to_milliseconds(i * 1728 // 10), hash(i * 4) % 100000,
         ['view', 'view', 'view', 'search', 'cart', 'purchase'][1 + (hash(i * 4 + 1) % 6)::int],
         ['BR', 'DE', 'IN', 'JP', 'NG', 'US'][1 + (hash(i * 4 + 2) % 6)::int], (hash(i * 4 + 3) % 20000) / 100
  FROM range({}, {}) t(i))";

constexpr std::string_view kQuery =
    "SELECT country, count(*) AS purchases, sum(amount) AS revenue FROM demo.events WHERE kind = "
    "'purchase' GROUP BY country ORDER BY country";

struct Collected final : sql::ResultSink {
  std::vector<sql::ResultColumn> columns;
  std::vector<std::vector<sql::Cell>> rows;

  void Begin(std::span<const sql::ResultColumn> given) override {
    columns.assign(given.begin(), given.end());
    rows.clear();
  }
  void Row(std::span<const sql::Cell> cells) override {
    rows.emplace_back(cells.begin(), cells.end());
  }
  void End() override {}

  int64_t Number(size_t column) const { return std::stoll(rows.at(0).at(column).value()); }
};

struct Measurement {
  int64_t files = 0;
  int64_t bytes = 0;
  double seconds = 1e9;
  Collected answer;

  nlohmann::json ToJson() const {
    return {{"files", files}, {"bytes", bytes}, {"query_seconds", seconds}};
  }
};

class Demo {
 public:
  explicit Demo(const Environment& env)
      : env_(env), session_(env.warehouse.OpenSession()), stop_(env.interrupts.Renew()) {}

  void Run(int commits) {
    Say("1. Landing {} events in {}", FormatCount(int64_t{commits} * kRowsPerCommit),
        Counted(commits, "small commit"));
    Sql(kCreate);
    for (int64_t i = 0; i < commits; ++i)
      Sql(fmt::format(kInsert, i * kRowsPerCommit, (i + 1) * kRowsPerCommit));

    Say("\n2. Querying\n{}\n", kQuery);
    const Measurement before = Measure();
    Show(before.answer);

    Say("\n3. Compacting");
    const TableName table{"demo", "events"};
    if (env_.json) {
      Job job(env_.warehouse.engine(), env_.warehouse.catalog(), table, Privilege::kModify, stop_);
      Optimize(job, {});
    } else {
      RunOptimize(env_, table, {});
      stop_ = env_.interrupts.Renew();
    }
    const Measurement after = Measure();
    if (after.answer.rows != before.answer.rows)
      throw Corrupt("the query gave another answer after compaction");
    Say("\n4. Querying again gives the same answer\n");
    const auto row = [](const char* name, const Measurement& m) -> std::vector<sql::Cell> {
      return {name, FormatCount(m.files), FormatSize(m.bytes),
              fmt::format("{:.1f} ms", m.seconds * 1000)};
    };
    if (!env_.json)
      PrintTable({{""}, {"files", true}, {"bytes", true}, {"query time", true}},
                 {row("before", before), row("after", after)});

    const int64_t first =
        Sql(R"(SELECT snapshot_id FROM demo."events$snapshots" ORDER BY committed_at LIMIT 1)")
            .Number(0);
    const std::string travel = fmt::format(
        "SELECT count(*) AS events, max(ts) AS latest FROM demo.events FOR VERSION AS OF {}",
        first);
    Say("\n5. Travelling back in time, to the first commit\n{}\n", travel);
    Show(Sql(travel));

    Say("\nNow with a file of your own (CSV, TSV, JSON or Parquet):\n  tarn load mine.data "
        "my-file.csv\n"
        "  tarn sql \"SELECT * FROM mine.data LIMIT 10\"\n  tarn optimize mine.data");
    if (env_.json)
      fmt::println("{}",
                   nlohmann::json{
                       {"commits", commits}, {"before", before.ToJson()}, {"after", after.ToJson()}}
                       .dump());
  }

  void AddShowcase() {
    if (env_.warehouse.catalog().names().FindNamespace("demo.web")) return;
    Say("\nAdding tables that have something to mend. Ctrl-C ends the console.");
    for (const std::string& script : ShowcaseScripts()) Sql(script);
  }

 private:
  template <typename... Args>
  void Say(fmt::format_string<Args...> format, Args&&... args) const {
    if (!env_.json) fmt::println(format, std::forward<Args>(args)...);
    std::fflush(stdout);
  }

  void Show(const Collected& result) const {
    if (!env_.json) PrintTable(result.columns, result.rows);
  }

  Collected Sql(std::string_view text) {
    Collected result;
    session_->Execute({text}, result, stop_);
    return result;
  }

  // The best of a few runs, planning included.
  Measurement Measure() {
    const Collected files =
        Sql(R"(SELECT count(*), sum(file_size_in_bytes) FROM demo."events$files")");
    Measurement measurement{files.Number(0), files.Number(1)};
    for (int run = 0; run < 3; ++run) {
      const Stopwatch watch;
      measurement.answer = Sql(kQuery);
      measurement.seconds = std::min(measurement.seconds, watch.Seconds());
    }
    return measurement;
  }

  const Environment& env_;
  std::unique_ptr<sql::Session> session_;
  std::stop_token stop_;
};

bool WantsConsole() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
    fmt::println("To see the console on tables that need attention: tarn demo --console");
    return false;
  }
  fmt::print("\nSee the console on tables that need attention? [Y/n] ");
  std::fflush(stdout);
  std::string answer;
  return std::getline(std::cin, answer) && !Lower(Trim(answer)).starts_with('n');
}

}  // namespace

int RunDemo(const Environment& env, const DemoArguments& arguments) {
  Demo(env).Run(arguments.commits);
  if (!(arguments.shows_console ? *arguments.shows_console : !env.json && WantsConsole()))
    return kDone;
  Demo(env).AddShowcase();
  server::ServeSettings settings{.listen = "127.0.0.1:0"};
  settings.services.sign_in.is_open = arguments.is_scratch;
  // They would mend the tables before anyone had seen them.
  settings.scheduler.is_enabled = settings.ingestion.is_enabled = false;
  server::SetLeastLevel(server::Level::kError);
  return RunServe(env, settings);
}

}  // namespace tarn::cli
