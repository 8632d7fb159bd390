#include "tarn/catalog/optimizer_store.h"

#include "tarn/base/resources.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

// A pause is kept like an optimizer, so that it shows in the fingerprints.
constexpr const char* kPauseType = "pause";

// The lease on a table's maintenance has this before its id.
constexpr std::string_view kJobLease = "job ";

OptimizerRun RunOf(const Values& row) {
  const auto text = [&](size_t column) { return row[column].as<std::string>(); };
  const auto number = [&](size_t column) { return row[column].as<int64_t>(); };
  return {number(0),
          text(2),
          text(3),
          text(4),
          text(5),
          number(6),
          row[7].is_null() ? std::nullopt : std::optional(number(7)),
          number(8),
          number(9),
          number(10),
          number(11),
          number(12),
          text(13)};
}

void ReplaceFields(Database& database, const Scope& scope, const std::string& type,
                   const Properties& fields) {
  database.Run("DELETE FROM tarn_optimizers WHERE scope = ? AND type = ?", {scope.key, type});
  for (const auto& [field, value] : fields)
    database.Run("INSERT INTO tarn_optimizers VALUES (?, ?, ?, ?)",
                 {scope.key, type, field, value});
}

}  // namespace

Scope Scope::OfNamespace(const std::string& space) {
  return {Securable::Namespace(space), space.empty() ? "catalog" : "namespace " + Lower(space)};
}

std::vector<Scope> Scope::Lineage() const {
  std::vector<Scope> scopes;
  if (is_table()) scopes.push_back(*this);
  for (std::string space = on.space;;) {
    scopes.push_back(OfNamespace(space));
    if (space.empty()) return scopes;
    space.resize(space.contains('.') ? space.rfind('.') : 0);
  }
}

Properties OptimizerStore::Fields(const Scope& scope, std::string_view type) const {
  Properties fields;
  for (const Values& row : actor_.database().Run(
           "SELECT field, value FROM tarn_optimizers WHERE scope = ? AND type = ?",
           {scope.key, std::string(type)}))
    fields[row[0].as<std::string>()] = row[1].as<std::string>();
  return fields;
}

void OptimizerStore::SetFields(const Scope& scope, std::string_view type,
                               const Properties& fields) const {
  actor_.caller.Require(Privilege::kManage, scope.on);
  std::string detail(type);
  for (const auto& [field, value] : fields) detail += fmt::format(" {}={}", field, value);
  actor_.Do(actor_.Entry("set-optimizer", scope.on, detail),
            [&] { ReplaceFields(actor_.database(), scope, std::string(type), fields); });
}

void OptimizerStore::SetPaused(const Scope& scope, bool is_paused) const {
  actor_.caller.Require(Privilege::kManage, scope.on);
  actor_.Do(actor_.Entry(is_paused ? "pause-maintenance" : "resume-maintenance", scope.on), [&] {
    ReplaceFields(actor_.database(), scope, kPauseType,
                  is_paused ? Properties{{"Paused", "true"}} : Properties());
  });
}

std::optional<Scope> OptimizerStore::FindPause(const Scope& scope) const {
  for (const Scope& each : scope.Lineage()) {
    if (!Fields(each, kPauseType).empty()) return each;
  }
  return std::nullopt;
}

std::map<std::string, std::string> OptimizerStore::Fingerprints() const {
  std::map<std::string, std::string> fingerprints;
  for (const Values& row : actor_.database().Run("SELECT * FROM tarn_optimizers ORDER BY 1, 2, 3"))
    fingerprints[row[0].as<std::string>()] += TupleKey(row);
  return fingerprints;
}

void OptimizerStore::Save(const Table& table, OptimizerRun& run) const {
  constexpr std::string_view kColumns =
      "(table_id, type, status, started_by, reason, started_ms, finished_ms, files_in, bytes_in, "
      "files_out, bytes_out, snapshots_expired, error)";
  constexpr std::string_view kRow = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  const Values row = {table.id(),
                      run.type,
                      run.status,
                      run.trigger,
                      run.reason,
                      run.started_ms,
                      Value::OrNull(run.finished_ms),
                      run.files_in,
                      run.bytes_in,
                      run.files_out,
                      run.bytes_out,
                      run.snapshots_expired,
                      run.error};
  Database& database = actor_.database();
  if (run.id == 0) {
    const std::string insert =
        fmt::format("INSERT INTO tarn_runs {} VALUES {} RETURNING id", kColumns, kRow);
    run.id = database.Write(insert, row)[0][0].as<int64_t>();
    return;
  }
  Values with_id = row;
  with_id.emplace_back(run.id);
  database.Write(fmt::format("UPDATE tarn_runs SET {} = {} WHERE id = ?", kColumns, kRow), with_id);
}

std::vector<OptimizerRun> OptimizerStore::Runs(const Table& table, const std::string& type,
                                               const std::string& status, RecordPage page) const {
  actor_.caller.Require(Privilege::kSelect, table.name());
  std::vector<OptimizerRun> runs;
  for (const Values& row :
       actor_.database().Run(fmt::format("SELECT * FROM tarn_runs WHERE table_id = ?1 AND {} AND "
                                         "?3 IN ('', status) AND id < ?4 ORDER BY id DESC LIMIT ?5",
                                         type.empty() ? "?2 = ''" : "type = ?2"),
                             {table.id(), type, status, page.before, page.limit}))
    runs.push_back(RunOf(row));
  return runs;
}

void OptimizerStore::CancelRuns(const std::string& condition, Values parameters) const {
  parameters.insert(parameters.begin(), actor_.NowMs());
  actor_.database().Write(
      "UPDATE tarn_runs SET status = 'cancelled', finished_ms = ?, error = 'the server stopped' "
      "WHERE status = 'running' AND " +
          condition,
      parameters);
}

void OptimizerStore::CancelUnfinishedRuns() const {
  actor_.caller.RequireAdministrator("end runs");
  CancelRuns("? || table_id NOT IN (SELECT name FROM tarn_leases)", {std::string(kJobLease)});
}

void OptimizerStore::EndAbandonedJobs() const {
  if (!actor_.database().is_shared()) return;
  Lease::EndExpired(actor_.database(), [&](const std::string& name) {
    if (name.starts_with(kJobLease)) CancelRuns("table_id = ?", {name.substr(kJobLease.size())});
  });
}

std::shared_ptr<const Turn> OptimizerStore::TryTakeTurn(const Table& table) const {
  const std::shared_ptr<Backend>& backend = actor_.backend;
  if (const std::scoped_lock lock(backend->jobs.mutex);
      !backend->jobs.tables.insert(table.id()).second)
    return nullptr;
  const std::shared_ptr<Turn> turn(new Turn, [backend, id = table.id()](const Turn* ending) {
    delete ending;
    const std::scoped_lock lock(backend->jobs.mutex);
    backend->jobs.tables.erase(id);
    backend->jobs.ended.notify_all();
  });
  if (!actor_.database().is_shared()) return turn;
  turn->lease = Lease::TryTake(actor_.database(), std::string(kJobLease) + table.id(),
                               backend->hooks.lease_ms);
  if (!turn->lease) return nullptr;
  CancelRuns("table_id = ?", {table.id()});
  return turn;
}

std::shared_ptr<const Turn> OptimizerStore::TakeTurn(const Table& table,
                                                     const std::stop_token& stop) const {
  auto& jobs = actor_.backend->jobs;
  while (true) {
    ThrowIfStopped(stop);
    if (auto turn = TryTakeTurn(table)) return turn;
    // Nothing tells of the end of another process's job.
    std::unique_lock lock(jobs.mutex);
    jobs.ended.wait_for(lock, std::chrono::milliseconds(200));
  }
}

}  // namespace tarn
