// One piece of maintenance on one table, done for a catalog's caller. Not thread-safe.
#pragma once

#include <functional>
#include <stop_token>

#include "tarn/catalog/catalog.h"
#include "tarn/engine/engine.h"
#include "tarn/maintenance/tier_prices.h"

namespace tarn {

class Job {
 public:
  // Loads the table, if the caller has `privilege` on it. Keeps the references.
  Job(Engine& engine, const Catalog& catalog, const TableName& name, Privilege privilege,
      std::stop_token stop = {}, TierPrices prices = {});

  Engine& engine() const { return engine_; }
  const Catalog& catalog() const { return catalog_; }
  const std::stop_token& stop() const { return stop_; }
  const TierPrices& prices() const { return prices_; }
  int64_t NowMs() const { return catalog_.clock().NowMs(); }

  // As it was last loaded or committed.
  TablePtr table() const { return table_; }
  // Throws if the name has passed to another table.
  TablePtr Reload();

  // Keeps other jobs off the table for as long as the result is held, and loads it again. Unless it
  // `waits`, the result is null if there is another.
  std::shared_ptr<const Turn> TakeTurn(bool waits = true);

  // Throws if the job was stopped, has lost its turn, or maintenance is paused. Each of the next
  // two asks first.
  void RequireGoAhead() const;
  TablePtr Commit(const TablePtr& staged);
  // Throws, before it deletes any, unless all lie in the table's own location.
  void Delete(std::span<const std::string> locations) const;

  // Waits a little before the next try, or rethrows what is being handled: an error other than a
  // conflict, or one conflict too many.
  void RetryAfter(const Error& error, int attempt) const;

 private:
  const Lease* lease() const;

  Engine& engine_;
  const Catalog& catalog_;
  std::stop_token stop_;
  TierPrices prices_;
  TablePtr table_;
  std::weak_ptr<const Turn> turn_;
};

// False if the table's owner has stopped all deletion, for which the second throws.
bool IsCollectable(const Table& table);
void RequireCollectable(const Table& table);

}  // namespace tarn
