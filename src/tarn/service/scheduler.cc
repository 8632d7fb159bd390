#include "tarn/service/scheduler.h"

#include "tarn/base/sleep.h"
#include "tarn/maintenance/runs.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

constexpr auto kSchedulerPeriod = std::chrono::milliseconds(200);

Resources BudgetOf(const SchedulerSettings& settings, Resources process) {
  return {settings.budget.threads > 0 ? settings.budget.threads : std::max(process.threads / 2, 1),
          settings.budget.memory > 0 ? settings.budget.memory
                                     : std::max(process.memory / 4, 32 * kMiB)};
}

// The keys whose values differ, or that only one has.
template <typename Map>
std::set<std::string> Differences(const Map& a, const Map& b) {
  std::set<std::string> keys;
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [key, value] : *one) {
      if (!other->contains(key) || other->at(key) != value) keys.insert(key);
    }
  }
  return keys;
}

int64_t LastSuccessOf(const Job& job) {
  const auto runs = job.catalog().optimizers().Runs(*job.table(), "", "succeeded", {.limit = 1});
  return runs.empty() ? 0 : runs[0].id;
}

}  // namespace

// As a remote caller it reads only inside each table's own folders, whatever a manifest says.
Scheduler::Scheduler(const Catalog& catalog, const SchedulerSettings& settings, Resources process,
                     Observer observe)
    : catalog_(catalog.As(Caller::Administrator("tarn:scheduler", /*is_remote=*/true))),
      slots_(std::clamp(BudgetOf(settings, process).threads / 2, 1, 4)),
      share_{BudgetOf(settings, process).threads / static_cast<int>(slots_),
             BudgetOf(settings, process).memory / static_cast<int>(slots_)},
      observe_(std::move(observe)),
      idle_engine_(share_) {}

void Scheduler::Run(const std::stop_token& stop) {
  for (bool is_first = true; !stop.stop_requested(); SleepUnlessStopped(stop, kSchedulerPeriod)) {
    try {
      if (is_first) catalog_.optimizers().CancelUnfinishedRuns();
      is_first = false;
      Step();
    } catch (const std::exception& failure) {
      Report({}, failure);
      SleepUnlessStopped(stop, std::chrono::seconds(5));
    }
  }
  for (Worker& worker : workers_) worker.thread.request_stop();
  workers_.clear();
}

void Scheduler::Settle() {
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
}

void Scheduler::Step() {
  workers_.remove_if([&](const Worker& worker) {
    if (!worker.is_done) return false;
    if (const auto table = tables_.find(worker.table); table != tables_.end()) {
      Watched& watched = table->second;
      watched.is_running = false;
      watched.look_at_ms = 0;
      watched.false_starts = worker.outcome == Outcome::kCannotRun ? watched.false_starts + 1 : 0;
      if (worker.outcome != Outcome::kRan)
        watched.rest_until_ms =
            catalog_.clock().NowMs() + BackoffMs(std::max(watched.false_starts, 1));
    }
    return true;
  });
  NoticeChanges();
  AskLogs();
  const int64_t now_ms = catalog_.clock().NowMs();
  if (now_ms >= sweep_at_ms_) {
    sweep_at_ms_ = now_ms + 5000;
    catalog_.optimizers().EndAbandonedJobs();
  }
  std::vector<std::pair<const TableName, Watched>*> waiting;
  for (auto& entry : tables_) {
    const Watched& table = entry.second;
    if (!table.is_running && now_ms >= std::max(table.look_at_ms, table.rest_until_ms))
      waiting.push_back(&entry);
  }
  std::ranges::stable_sort(waiting, {},
                           [](const auto* entry) { return entry->second.rest_until_ms; });
  // The rest wait for the next round, so that jobs start and a stop is heard.
  const Stopwatch watch;
  for (size_t i = 0; i < waiting.size() && watch.Seconds() < 1; ++i)
    Look(waiting[i]->first, waiting[i]->second);
  StartJobs();
}

void Scheduler::NoticeChanges() {
  const int64_t generation = catalog_.Generation();
  if (generation == generation_) return;
  NoticeTables();
  auto settings = catalog_.optimizers().Fingerprints();
  auto reads = catalog_.files().ReadCounts();
  const std::set<std::string> changed =
      generation_ < 0 ? std::set<std::string>() : Differences(settings, settings_);
  const std::set<std::string> read = Differences(reads, reads_);
  for (auto& [name, table] : tables_) {
    if (changed.empty() && read.empty()) break;
    const bool is_changed =
        std::ranges::any_of(Scope{name, table.scope}.Lineage(),
                            [&](const Scope& scope) { return changed.contains(scope.key); });
    if (!is_changed && !read.contains(table.location)) continue;
    if (is_changed) {
      table.memory.settings_changed_ms = catalog_.clock().NowMs();
      table.due = {};
    }
    table.look_at_ms = table.memory.tiers_due_ms = 0;
  }
  settings_ = std::move(settings);
  reads_ = std::move(reads);
  generation_ = generation;
}

void Scheduler::NoticeTables() {
  std::map<TableName, Watched> present;
  for (Pointer& pointer : catalog_.names().AllTables(/*waits_for_listing=*/false)) {
    auto known = tables_.extract(pointer.name);
    Watched& table =
        known ? present.insert(std::move(known)).position->second : present[pointer.name];
    const bool is_new = table.pointer.name.name.empty();
    if (!is_new && table.pointer.metadata_file == pointer.metadata_file &&
        table.pointer.revision == pointer.revision &&
        table.pointer.registration.read_only == pointer.registration.read_only)
      continue;
    if (is_new) table.memory.first_seen_ms = catalog_.clock().NowMs();
    table.pointer = std::move(pointer);
    table.changed_ms = catalog_.clock().NowMs();
    table.ask_log_at_ms = 0;
    table.look_at_ms = 0;
  }
  tables_ = std::move(present);
}

bool Scheduler::HasChanged(const Watched& table) const {
  if (table.log_version) return catalog_.HasLaterCommit(table.pointer, *table.log_version);
  const auto now = catalog_.names().Find(table.pointer.name);
  return !now || now->metadata_file != table.pointer.metadata_file;
}

// The longer a table has been still, the more rarely.
void Scheduler::AskLogs() {
  const int64_t now_ms = catalog_.clock().NowMs();
  const Stopwatch watch;
  for (auto& [name, table] : tables_) {
    if ((!table.log_version && !table.is_asked_for) || now_ms < table.ask_log_at_ms ||
        watch.Seconds() > 1)
      continue;
    bool has_changed = true;
    try {
      has_changed = HasChanged(table);
    } catch (const Error&) {
      // Looking at it reports the failure, and backs off.
      table.log_version.reset();
      table.is_asked_for = false;
    }
    if (has_changed) {
      table.changed_ms = now_ms;
      table.look_at_ms = 0;
    }
    table.ask_log_at_ms = now_ms + std::clamp<int64_t>((now_ms - table.changed_ms) / 10,
                                                       table.log_version ? 500 : 2000, 60'000);
  }
}

void Scheduler::Look(const TableName& name, Watched& table) {
  const int64_t start_ms = catalog_.clock().NowMs();
  const bool was_due = table.due.type.has_value();
  table.due = {};
  table.log_version.reset();
  table.is_asked_for = false;
  const Registration& origin = table.pointer.registration;
  if (origin.is_attached() && origin.read_only) {
    table.look_at_ms = INT64_MAX;
    return;
  }
  try {
    const Job job(idle_engine_, catalog_, name, Privilege::kManage);
    table.scope = Scope::Of(*job.table()).key;
    table.location = Canonical(job.table()->location());
    if (table.pointer.is_delta()) table.log_version = job.table()->Head().snapshot;
    catalog_.UpdateViews(*job.table());
    table.is_asked_for =
        origin.is_attached() && std::ranges::any_of(kOptimizerTypes, [&](OptimizerType type) {
          return Optimizer::IsEnabled(catalog_, *job.table(), type);
        });
    table.last_run = LastSuccessOf(job);
    table.due = FindDueWork(job, table.memory);
    table.failures = 0;
  } catch (const std::exception& failure) {
    table.due.ask_again_ms = start_ms + BackoffMs(++table.failures);
    // It may just have been dropped.
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (origin.is_attached() ? error == nullptr || error->kind() != ErrorKind::kNotFound
                             : catalog_.names().Find(name).has_value())
      Report(name, failure);
  }
  const int64_t now_ms = catalog_.clock().NowMs();
  if (!was_due) table.due_since_ms = now_ms;
  table.look_at_ms = table.due.ask_again_ms;
  table.rest_until_ms = now_ms + std::min<int64_t>(10 * (now_ms - start_ms), 10 * 60'000);
}

void Scheduler::StartJobs() {
  const int64_t now_ms = catalog_.clock().NowMs();
  // Each second of waiting counts as a file, so that no table waits for ever.
  const auto priority = [&](const auto& entry) {
    const Watched& table = entry.second;
    return table.due.type && !table.is_running
               ? table.due.benefit + static_cast<double>(now_ms - table.due_since_ms) / 1000 + 1
               : 0;
  };
  while (workers_.size() < slots_ && !tables_.empty()) {
    auto& best = *std::ranges::max_element(tables_, {}, priority);
    if (priority(best) <= 0) return;
    auto& [name, table] = best;
    table.is_running = true;
    Worker& worker = workers_.emplace_back(name);
    worker.thread = std::jthread([this, &worker, type = *std::exchange(table.due, {}).type,
                                  last_run = table.last_run](const std::stop_token& stop) {
      worker.outcome = Work(worker.table, type, last_run, stop);
      worker.is_done = true;
    });
  }
}

Scheduler::Outcome Scheduler::Work(const TableName& name, OptimizerType type, int64_t last_run,
                                   const std::stop_token& stop) const {
  try {
    Engine engine(share_);
    Job job(engine, catalog_, name, Privilege::kManage, stop);
    // It may have been turned off since the table was looked at.
    if (type != OptimizerType::kTiering && !Optimizer::IsEnabled(catalog_, *job.table(), type))
      return Outcome::kRan;
    // Waiting for a manual job would keep the slot from other tables.
    const auto turn = job.TakeTurn(/*waits=*/false);
    if (!turn) return Outcome::kTableIsBusy;
    // Another server may have done the work meanwhile.
    if (LastSuccessOf(job) != last_run) return Outcome::kRan;
    observe_(name, RunOptimizer(job, type, "scheduler"));
    return Outcome::kRan;
  } catch (const std::exception& failure) {
    if (!stop.stop_requested()) Report(name, failure);
    return Outcome::kCannotRun;
  }
}

void Scheduler::Report(const TableName& name, const std::exception& failure) const {
  observe_(name, {.status = "failed", .error = failure.what()});
}

}  // namespace tarn
