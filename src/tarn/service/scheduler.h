// Runs the optimizers of every table of a catalog, when they are due.
//
// It learns of commits, settings and reads from the catalog's database, so it sees those of other
// processes too, and several can share a catalog. All that it needs after a restart is the history
// of runs.
#pragma once

#include <list>
#include <map>
#include <thread>

#include "tarn/base/resources.h"
#include "tarn/service/due_work.h"

namespace tarn {

struct SchedulerSettings {
  bool is_enabled = true;
  // For all jobs together. Zero stands for half of the process's threads, or a quarter of its
  // memory.
  Resources budget{0, 0};
};

class Scheduler {
 public:
  // Gets each finished run, and as a run without a type each table that cannot be looked at. It is
  // called from several threads.
  using Observer = std::function<void(const TableName&, const OptimizerRun&)>;

  Scheduler(const Catalog& catalog, const SchedulerSettings& settings, Resources process,
            Observer observe);

  // Returns after `stop`, once the running jobs have ended.
  void Run(const std::stop_token& stop);

  // One round of Run(): notices changes, looks at the tables that need it, and starts jobs.
  void Step();
  // Waits until the running jobs have ended.
  void Settle();

  // What each job may use.
  const Resources& share() const { return share_; }

 private:
  struct Watched {
    Pointer pointer;
    // Other engines commit to a Delta table without the catalog, so its log is asked now and then.
    std::optional<SnapshotId> log_version;
    bool is_asked_for = false;  // Likewise its attached catalog, if it has an optimizer.
    int64_t last_run = 0;       // That had succeeded when it was looked at.
    int64_t changed_ms = 0;
    int64_t ask_log_at_ms = 0;
    std::string scope;  // Of its settings.
    std::string location;
    TableMemory memory;
    DueWork due;
    int64_t due_since_ms = 0;
    int64_t look_at_ms = 0;
    int64_t rest_until_ms = 0;  // Keeps a busy table from taking all the scheduler's time.
    int failures = 0;           // To look at it.
    int false_starts = 0;       // Failures that left no run, from which a wait would follow.
    bool is_running = false;
  };
  enum class Outcome { kRan, kTableIsBusy, kCannotRun };

  struct Worker {
    TableName table;
    std::atomic<bool> is_done = false;
    Outcome outcome = Outcome::kRan;
    std::jthread thread;
  };

  void NoticeChanges();
  void NoticeTables();
  void AskLogs();
  bool HasChanged(const Watched& table) const;
  void Look(const TableName& name, Watched& table);
  void StartJobs();
  Outcome Work(const TableName& name, OptimizerType type, int64_t last_run,
               const std::stop_token& stop) const;
  void Report(const TableName& name, const std::exception& failure) const;

  const Catalog catalog_;
  size_t slots_;
  Resources share_;
  Observer observe_;
  Engine idle_engine_;  // Looking never starts it.

  int64_t generation_ = -1;
  int64_t sweep_at_ms_ = 0;
  std::map<TableName, Watched> tables_;
  std::map<std::string, std::string> settings_;
  std::map<std::string, int64_t> reads_;
  std::list<Worker> workers_;
};

}  // namespace tarn
