#include "tarn/catalog/lease.h"

#include "tarn/base/error.h"
#include "tarn/base/ids.h"
#include "tarn/base/sleep.h"
#include "tarn/catalog/commit_rules.h"

namespace tarn {
namespace {

constexpr std::string_view kNowMs = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

}  // namespace

std::unique_ptr<Lease> Lease::TryTake(Database& database, const std::string& name,
                                      int64_t duration_ms) {
  const std::string holder = NewUuid();
  const auto is_held = [&] {
    return !database
                .Run(fmt::format("SELECT 1 FROM tarn_leases WHERE name = ? AND expires_ms > {}",
                                 kNowMs),
                     {name})
                .empty();
  };
  // Asked twice, so that waiting for a lease writes nothing.
  bool is_taken = !is_held();
  if (!is_taken) return nullptr;
  database.Transact([&] {
    is_taken = !is_held();
    if (!is_taken) return;
    database.Run("DELETE FROM tarn_leases WHERE name = ?", {name});
    database.Run(fmt::format("INSERT INTO tarn_leases VALUES (?, ?, {} + ?)", kNowMs),
                 {name, holder, duration_ms});
  });
  return std::unique_ptr<Lease>(is_taken ? new Lease(database, name, holder, duration_ms)
                                         : nullptr);
}

void Lease::EndExpired(Database& database, const std::function<void(const std::string&)>& end) {
  const std::string expired = fmt::format("FROM tarn_leases WHERE expires_ms <= {}", kNowMs);
  if (database.Run("SELECT 1 " + expired).empty()) return;
  database.Transact([&] {
    for (const Values& row : database.Run("DELETE " + expired + " RETURNING name"))
      end(row[0].as<std::string>());
  });
}

Lease::Lease(Database& database, std::string name, std::string holder, int64_t duration_ms)
    : database_(database), name_(std::move(name)), holder_(std::move(holder)) {
  renewer_ = std::jthread([this, duration_ms](const std::stop_token& stop) {
    const std::string renew = fmt::format(
        "UPDATE tarn_leases SET expires_ms = {} + ? WHERE name = ? AND holder = ?", kNowMs);
    while (true) {
      SleepUnlessStopped(stop, std::chrono::milliseconds(duration_ms / 4));
      if (stop.stop_requested()) return;
      // A lease that cannot be renewed or given back runs out by itself.
      Afterwards([&] { database_.Run(renew, {duration_ms, name_, holder_}); });
    }
  });
}

Lease::~Lease() {
  renewer_ = {};
  Afterwards([&] {
    database_.Run("DELETE FROM tarn_leases WHERE name = ? AND holder = ?", {name_, holder_});
  });
}

void Lease::Guard(const std::function<void()>& work) const {
  database_.Transact([&] {
    RequireHeld();
    work();
  });
}

void Lease::RequireHeld() const {
  if (!database_.Run("SELECT 1 FROM tarn_leases WHERE name = ? AND holder = ?", {name_, holder_})
           .empty())
    return;
  throw Error(ErrorKind::kCancelled,
              "this work has lost its lease, and another may have taken over")
      .Hint("the process was paused or cut off from the catalog for longer than --lease-time");
}

}  // namespace tarn
