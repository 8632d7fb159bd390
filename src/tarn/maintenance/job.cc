#include "tarn/maintenance/job.h"

#include "tarn/base/error.h"
#include "tarn/base/resources.h"
#include "tarn/storage/location.h"

namespace tarn {

Job::Job(Engine& engine, const Catalog& catalog, const TableName& name, Privilege privilege,
         std::stop_token stop, TierPrices prices)
    : engine_(engine), catalog_(catalog), stop_(std::move(stop)), prices_(prices) {
  catalog.caller().Require(privilege, name);
  table_ = catalog.LoadTable(name);
}

TablePtr Job::Reload() {
  TablePtr loaded = catalog_.LoadTable(table_->name());
  if (loaded->id() != table_->id())
    throw NotFound("{} was dropped, and another table has its name", table_->name().ToString());
  return table_ = std::move(loaded);
}

std::shared_ptr<const Turn> Job::TakeTurn(bool waits) {
  if (auto held = turn_.lock()) return held;
  auto turn = waits ? catalog_.optimizers().TakeTurn(*table_, stop_)
                    : catalog_.optimizers().TryTakeTurn(*table_);
  turn_ = turn;
  if (turn) Reload();
  return turn;
}

const Lease* Job::lease() const {
  const auto turn = turn_.lock();
  return turn ? turn->lease.get() : nullptr;
}

void Job::RequireGoAhead() const {
  ThrowIfStopped(stop_);
  if (const Lease* held = lease()) held->RequireHeld();
  const auto pause = catalog_.optimizers().FindPause(Scope::Of(*table_));
  if (!pause) return;
  throw Error(ErrorKind::kDenied, "maintenance is paused on {}", pause->on.ToString())
      .Hint("`tarn maintenance resume{}` lets it go on",
            pause->is_table() ? " " + table_->name().ToString() : "");
}

TablePtr Job::Commit(const TablePtr& staged) {
  RequireGoAhead();
  return table_ = catalog_.Under(lease()).Commit(staged, stop_);
}

void Job::Delete(std::span<const std::string> locations) const {
  constexpr size_t kAtOnce = 1000;
  for (const std::string& location : locations) RequireWithin(location, {&table_->location(), 1});
  for (size_t first = 0; first < locations.size(); first += kAtOnce) {
    RequireCollectable(*table_);
    RequireGoAhead();
    const auto batch = locations.subspan(first, std::min(kAtOnce, locations.size() - first));
    table_->store()->DeleteAll(batch);
    catalog_.files().Forget(batch);
  }
}

void Job::RetryAfter(const Error& error, int attempt) const {
  constexpr int kAttempts = 6;
  if (error.kind() != ErrorKind::kConflict || attempt >= kAttempts) throw;
  catalog_.clock().Sleep(std::chrono::milliseconds(10 << attempt));
}

bool IsCollectable(const Table& table) {
  return GetFlag(table.properties(), property::kGcEnabled, true);
}

void RequireCollectable(const Table& table) {
  if (IsCollectable(table)) return;
  throw Error(ErrorKind::kDenied, "cannot delete files of {}: its property gc.enabled is false",
              table.name().ToString())
      .Hint("set it to true once nothing else uses the table's files");
}

}  // namespace tarn
