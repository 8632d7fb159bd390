// A caller, with the catalog that they act on. Every part of the catalog checks its privileges and
// records its changes through one of these.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "tarn/base/clock.h"
#include "tarn/base/cluster.h"
#include "tarn/catalog/lease.h"
#include "tarn/catalog/log_cache.h"
#include "tarn/catalog/metadata_cache.h"
#include "tarn/catalog/remote_catalog.h"

namespace tarn {

struct CommitOutcome {
  bool is_by_engine = false;
  const char* outcome = "succeeded";  // Or conflicted, or failed.
  double seconds = 0;
};

class AttachedCatalog;

// What reaches beyond this machine. service/ provides it.
struct CatalogHooks {
  Connector connect;
  std::shared_ptr<const Cluster> cluster;  // Null if there is none.
  int64_t lease_ms = kDefaultLeaseMs;
  int threads = 1;  // For planning one scan.
};

// What all callers of a catalog share.
struct Backend {
  Backend(std::unique_ptr<PointerStore> pointers, std::string warehouse, StorePtr store,
          std::shared_ptr<Clock> clock, CatalogHooks hooks)
      : pointers(std::move(pointers)),
        warehouse(std::move(warehouse)),
        store(std::move(store)),
        clock(std::move(clock)),
        hooks(std::move(hooks)),
        metadata(*this->pointers, this->store),
        logs(this->store, this->hooks.threads) {}

  const std::unique_ptr<PointerStore> pointers;
  const std::string warehouse;
  const StorePtr store;
  const std::shared_ptr<Clock> clock;
  const CatalogHooks hooks;
  MetadataCache metadata;
  LogCache logs;
  std::function<void(const CommitOutcome&)> observe_commit = [](const CommitOutcome&) {};
  // By the hash of a table's name. Commits of one process take turns, so as not to waste work.
  std::array<std::recursive_mutex, 256> turns;
  // The tables on which this process is running a maintenance job.
  struct {
    std::mutex mutex;
    std::condition_variable_any ended;
    std::set<std::string> tables;
  } jobs;
  struct {
    std::atomic<int64_t> edition = 0;
    std::mutex mutex;
    // By name, each with the spec from which it was opened.
    std::map<std::string, std::pair<std::string, std::shared_ptr<AttachedCatalog>>> open;
  } attached;
};

struct Actor {
  PointerStore& pointers() const { return *backend->pointers; }
  Database& database() const { return pointers().database(); }
  int64_t NowMs() const { return backend->clock->NowMs(); }

  AuditEntry Entry(std::string action, Securable on, std::string detail = "") const {
    return {0,
            NowMs(),
            caller.name,
            std::move(action),
            std::move(on),
            std::move(detail),
            caller.request_key};
  }

  // Runs `change` and records it, in one transaction.
  void Do(const AuditEntry& entry, const std::function<void()>& change) const {
    database().Transact([&] {
      change();
      Audit(database(), entry);
    });
  }

  std::shared_ptr<Backend> backend;
  Caller caller;
  const Lease* lease = nullptr;  // Without which its commits are refused.
};

}  // namespace tarn
