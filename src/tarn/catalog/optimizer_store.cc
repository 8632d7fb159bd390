#include "tarn/catalog/optimizer_store.h"

#include "tarn/base/resources.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

// A pause is kept like an optimizer, so that it shows in the fingerprints.
constexpr const char* kPauseType = "pause";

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

void ReplaceFields(Sqlite& database, const Scope& scope, const std::string& type,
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
  actor_.database().Transact([&] {
    run.id = actor_.database()
                 .Run(
                     "INSERT OR REPLACE INTO tarn_runs VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, "
                     "?, ?, ?, ?, ?, ?) RETURNING id",
                     {run.id, table.id(), run.type, run.status, run.trigger, run.reason,
                      run.started_ms, Value::OrNull(run.finished_ms), run.files_in, run.bytes_in,
                      run.files_out, run.bytes_out, run.snapshots_expired, run.error})[0][0]
                 .as<int64_t>();
  });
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

void OptimizerStore::CancelUnfinishedRuns() const {
  actor_.caller.RequireAdministrator("end runs");
  actor_.database().Transact([&] {
    actor_.database().Run(
        "UPDATE tarn_runs SET status = 'cancelled', finished_ms = ?, error = 'the server stopped' "
        "WHERE status = 'running'",
        {actor_.NowMs()});
  });
}

std::shared_ptr<void> OptimizerStore::TakeTurn(const Table& table,
                                               const std::stop_token& stop) const {
  auto& jobs = actor_.backend->jobs;
  std::unique_lock lock(jobs.mutex);
  // Checked first, since a wait that is stopped still looks at its condition.
  ThrowIfStopped(stop);
  if (!jobs.ended.wait(lock, stop, [&] { return jobs.tables.insert(table.id()).second; }))
    ThrowIfStopped(stop);
  return {nullptr, [backend = actor_.backend, id = table.id()](void*) {
            const std::scoped_lock ending(backend->jobs.mutex);
            backend->jobs.tables.erase(id);
            backend->jobs.ended.notify_all();
          }};
}

bool OptimizerStore::HasJob(const Table& table) const {
  const std::scoped_lock lock(actor_.backend->jobs.mutex);
  return actor_.backend->jobs.tables.contains(table.id());
}

}  // namespace tarn
