// What maintenance has been told to do, and what it has done. Values are stored as they are given;
// maintenance/ knows what they mean.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "tarn/catalog/actor.h"
#include "tarn/catalog/records.h"
#include "tarn/table/table.h"

namespace tarn {

// What settings belong to: a table, a namespace or the whole catalog.
struct Scope {
  static Scope Of(const Table& table) { return OfTable(table.name(), table.id()); }
  static Scope OfTable(const TableName& name, const std::string& id) {
    return {name, "table " + id};
  }
  // An empty name gives the catalog.
  static Scope OfNamespace(const std::string& space);

  bool is_table() const { return !on.name.empty(); }
  // "table", "namespace" or "catalog".
  std::string kind() const { return key.substr(0, key.find(' ')); }
  // This, and then each that it inherits from.
  std::vector<Scope> Lineage() const;

  Securable on;
  std::string key;
};

struct OptimizerRun {
  int64_t id = 0;
  std::string type;
  std::string status;   // running, succeeded, failed or cancelled
  std::string trigger;  // scheduler or manual
  std::string reason;
  int64_t started_ms = 0;
  std::optional<int64_t> finished_ms;
  int64_t files_in = 0;  // Replaced, deleted or moved.
  int64_t bytes_in = 0;
  int64_t files_out = 0;
  int64_t bytes_out = 0;
  int64_t snapshots_expired = 0;
  std::string error;
};

// While it is held, no other job starts on its table: in this process, and on a shared database in
// any.
struct Turn {
  std::unique_ptr<Lease> lease;  // Only on a shared database.
};

class OptimizerStore {
 public:
  explicit OptimizerStore(const Actor& actor) : actor_(actor) {}

  // The scope's own fields of one type of optimizer. Empty if it has none.
  Properties Fields(const Scope& scope, std::string_view type) const;
  void SetFields(const Scope& scope, std::string_view type, const Properties& fields) const;

  void SetPaused(const Scope& scope, bool is_paused) const;
  // The scope, or one above it, that is paused.
  std::optional<Scope> FindPause(const Scope& scope) const;

  // By the key of each scope that has any, text that changes whenever its settings do.
  std::map<std::string, std::string> Fingerprints() const;

  // Gives the run its id, the first time.
  void Save(const Table& table, OptimizerRun& run) const;
  // Newest first. An empty type or status stands for all.
  std::vector<OptimizerRun> Runs(const Table& table, const std::string& type,
                                 const std::string& status, RecordPage page) const;
  // Marks the runs that an earlier scheduler left unfinished.
  void CancelUnfinishedRuns() const;
  // The same for those whose lease has run out.
  void EndAbandonedJobs() const;

  // Null if the table has a job.
  std::shared_ptr<const Turn> TryTakeTurn(const Table& table) const;
  // Waits until it has none.
  std::shared_ptr<const Turn> TakeTurn(const Table& table, const std::stop_token& stop) const;

 private:
  void CancelRuns(const std::string& condition, Values parameters) const;

  const Actor& actor_;
};

}  // namespace tarn
