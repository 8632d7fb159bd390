// SQL for remote callers. Each session has a locked DuckDB instance of its own, with its own
// memory limit and spill folder. Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>

#include "tarn/base/resources.h"
#include "tarn/catalog/catalog.h"
#include "tarn/engine/engine.h"
#include "tarn/sql/executor.h"

namespace tarn {

struct SqlLimits {
  int running = 4;     // Queries at once. More wait for their turn.
  int64_t memory = 0;  // For each; 0 for an equal share.
  int seconds = 300;   // For each request, waiting included.
};

struct SqlRequest {
  sql::Script script;
  std::string session;  // Empty for one that ends with the request.
  std::string id;       // Chosen by the caller, to cancel it by.
  double seconds = 0;   // Can only shorten the limit.
  std::function<bool()> is_abandoned;
};

class SqlService {
 public:
  SqlService(Resources resources, SqlLimits limits);

  // `catalog` carries the caller, whose sessions and queries nobody else can name.
  std::string OpenSession(const Catalog& catalog);
  void CloseSession(const Caller& caller, const std::string& session);
  // Sets `bytes_scanned` even if it fails.
  void Execute(const Catalog& catalog, const SqlRequest& request, sql::ResultSink& sink,
               int64_t& bytes_scanned);
  bool InTransaction(const Caller& caller, const std::string& session);
  void Cancel(const Caller& caller, const std::string& query);

  // Runs other work on rows, such as a compaction, in a turn of its own and without a time limit.
  void WithEngine(const Catalog& catalog, const std::function<bool()>& is_abandoned,
                  const std::function<void(Engine&, const std::stop_token&)>& work);

  // The same for work that starts its own engine, with this share of the resources.
  void InTurn(const Caller& caller, const std::function<bool()>& is_abandoned,
              const std::function<void(Resources, const std::stop_token&)>& work);

  // Closes sessions that have been idle for too long, which rolls their transactions back.
  void CloseIdleSessions();

 private:
  struct Sandbox;
  using Key = std::pair<std::string, std::string>;  // A principal and an id.

  std::shared_ptr<Sandbox> FindSession(const Key& key);
  // Waits for a turn, and stops `work` when it is cancelled, abandoned or out of time.
  void Supervise(const Key& query, double seconds, const std::function<bool()>& is_abandoned,
                 const std::function<void(const std::stop_token&)>& work);

  Resources share_;
  SqlLimits limits_;
  std::mutex mutex_;
  std::condition_variable_any turn_ended_;
  int running_ = 0;
  std::map<Key, std::shared_ptr<Sandbox>> sessions_;
  std::map<Key, std::stop_source> queries_;
};

}  // namespace tarn
