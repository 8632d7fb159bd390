#include "tarn/service/sql_service.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <thread>

#include "tarn/base/scope_exit.h"
#include "tarn/base/sleep.h"
#include "tarn/base/units.h"
#include "tarn/sql/session.h"

namespace tarn {
namespace {

constexpr int kSessionsOfACaller = 32;
constexpr double kIdleSeconds = 30 * 60;

}  // namespace

struct SqlService::Sandbox {
  Sandbox(Catalog for_caller, Resources share) : catalog(std::move(for_caller)), engine(share) {}

  // Held for the length of a request.
  std::mutex in_use;
  Catalog catalog;
  Engine engine;
  std::optional<sql::Session> session;
  std::atomic<bool> in_transaction = false;
  Stopwatch idle;
};

SqlService::SqlService(Resources resources, SqlLimits limits)
    : share_{resources.threads, limits.memory > 0
                                    ? limits.memory
                                    : std::max(resources.memory / limits.running, 32 * kMiB)},
      limits_(limits) {}

std::string SqlService::OpenSession(const Catalog& catalog) {
  const std::string& owner = catalog.caller().name;
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(sessions_, owner, [](const auto& entry) { return entry.first.first; }) >=
      kSessionsOfACaller) {
    throw Error(ErrorKind::kUnavailable, "{} already has {} SQL sessions", owner,
                kSessionsOfACaller)
        .Hint("close one, or wait until one has been idle for {} minutes", kIdleSeconds / 60);
  }
  return sessions_.emplace(Key(owner, NewUuid()), std::make_shared<Sandbox>(catalog, share_))
      .first->first.second;
}

std::shared_ptr<SqlService::Sandbox> SqlService::FindSession(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = sessions_.find(key); found != sessions_.end()) return found->second;
  throw NotFound("there is no SQL session {}", key.second)
      .Hint(
          "a session ends with its server, or after {} idle minutes; its open transaction is "
          "rolled back",
          kIdleSeconds / 60);
}

void SqlService::CloseSession(const Caller& caller, const std::string& session) {
  // The last owner destroys it, which is slow, so not under the lock.
  const auto closing = FindSession({caller.name, session});
  const std::scoped_lock lock(mutex_);
  sessions_.erase({caller.name, session});
}

void SqlService::CloseIdleSessions() {
  std::vector<std::shared_ptr<Sandbox>> closing;
  const std::scoped_lock lock(mutex_);
  std::erase_if(sessions_, [&](const auto& entry) {
    const std::unique_lock unused(entry.second->in_use, std::try_to_lock);
    return unused && entry.second->idle.Seconds() > kIdleSeconds &&
           closing.emplace_back(entry.second);
  });
}

bool SqlService::InTransaction(const Caller& caller, const std::string& session) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find({caller.name, session});
  return found != sessions_.end() && found->second->in_transaction;
}

void SqlService::Cancel(const Caller& caller, const std::string& query) {
  std::unique_lock lock(mutex_);
  const auto found = queries_.find({caller.name, query});
  if (found == queries_.end()) throw NotFound("no query {} of {} is running", query, caller.name);
  std::stop_source source = found->second;
  lock.unlock();
  source.request_stop();
}

void SqlService::Supervise(const Key& query, double seconds,
                           const std::function<bool()>& is_abandoned,
                           const std::function<void(const std::stop_token&)>& work) {
  std::stop_source source;
  std::unique_lock lock(mutex_);
  if (!queries_.emplace(query, source).second)
    throw Error(ErrorKind::kAlreadyExists, "the query {} is already running", query.second);
  bool has_turn = false;
  const ScopeExit end([&] {
    if (!lock) lock.lock();
    queries_.erase(query);
    running_ -= int{has_turn};
    turn_ended_.notify_all();
  });
  const Stopwatch watch;
  const std::jthread watchdog([&](const std::stop_token& done) {
    for (; !done.stop_requested(); SleepUnlessStopped(done, std::chrono::milliseconds(50))) {
      if (watch.Seconds() > seconds || (is_abandoned && is_abandoned())) source.request_stop();
    }
  });
  has_turn = turn_ended_.wait(lock, source.get_token(), [&] { return running_ < limits_.running; });
  running_ += int{has_turn};
  lock.unlock();
  try {
    ThrowIfStopped(source.get_token());
    work(source.get_token());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCancelled || watch.Seconds() <= seconds) throw;
    throw Error(ErrorKind::kTimeout, "the request was stopped at its limit of {} s{}", seconds,
                has_turn ? "" : ", still waiting for its turn")
        .Hint("the server's --sql-timeout sets the longest limit");
  }
}

void SqlService::Execute(const Catalog& catalog, const SqlRequest& request, sql::ResultSink& sink,
                         int64_t& bytes_scanned) {
  const std::string& owner = catalog.caller().name;
  const auto sandbox = request.session.empty() ? std::make_shared<Sandbox>(catalog, share_)
                                               : FindSession({owner, request.session});
  const std::unique_lock in_use(sandbox->in_use, std::try_to_lock);
  if (!in_use)
    throw Conflict("the session is still running another request")
        .Hint("wait for that one, or cancel it");
  // Grants count as they are now, in an open transaction too.
  sandbox->catalog = catalog;
  const ScopeExit end([&, before = sandbox->engine.bytes_scanned()] {
    bytes_scanned = sandbox->engine.bytes_scanned() - before;
    sandbox->idle = {};
    sandbox->in_transaction = sandbox->session && sandbox->session->in_transaction();
  });
  const double seconds =
      request.seconds > 0 ? std::min<double>(request.seconds, limits_.seconds) : limits_.seconds;
  Supervise({owner, request.id.empty() ? NewUuid() : request.id}, seconds, request.is_abandoned,
            [&](const std::stop_token& stop) {
              if (!sandbox->session)
                sandbox->session.emplace(
                    sandbox->engine, [own = &sandbox->catalog](bool) -> Catalog& { return *own; });
              sandbox->session->Execute(request.script, sink, stop);
            });
  if (request.session.empty() && sandbox->session->in_transaction()) {
    throw Invalid("the transaction was never committed, and is rolled back")
        .Hint("end it with COMMIT, or use a session");
  }
}

void SqlService::WithEngine(const Catalog& catalog, const std::function<bool()>& is_abandoned,
                            const std::function<void(Engine&, const std::stop_token&)>& work) {
  InTurn(catalog.caller(), is_abandoned, [&](Resources share, const std::stop_token& stop) {
    Sandbox sandbox(catalog, share);
    // Opening a session locks the engine, on which the work may evaluate the caller's SQL.
    sandbox.session.emplace(sandbox.engine, [&](bool) -> Catalog& { return sandbox.catalog; });
    work(sandbox.engine, stop);
  });
}

void SqlService::InTurn(const Caller& caller, const std::function<bool()>& is_abandoned,
                        const std::function<void(Resources, const std::stop_token&)>& work) {
  Supervise({caller.name, NewUuid()}, INFINITY, is_abandoned,
            [&](const std::stop_token& stop) { work(share_, stop); });
}

}  // namespace tarn
