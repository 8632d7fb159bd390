// A warehouse, and what a user can ask of it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tarn/catalog/catalog.h"
#include "tarn/maintenance/tier_prices.h"
#include "tarn/service/spark_cluster.h"
#include "tarn/sql/session.h"
#include "tarn/storage/s3_service.h"

namespace tarn {

struct Settings {
  std::string warehouse = "./warehouse";
  std::string catalog;  // `sqlite:PATH` or `postgres://…`; empty for the one in the warehouse.
  std::string s3_endpoint;
  Resources resources = Resources::OfThisMachine();
  TierPrices prices;
  std::map<Tier, std::string> tier_folders;  // The catalog remembers them.
  SparkSettings spark;
  int64_t lease_ms = kDefaultLeaseMs;
};

// What Database::Open takes, for `sqlite:PATH` or `postgres://…`.
std::string DatabaseAddress(const std::string& uri);

// `namespace.table` as a user gives it, perhaps with the catalog's own name in front.
TableName ParseTableName(const std::string& text);

class Warehouse {
 public:
  // Touches nothing yet. `notify` gets what the user should know, such as that it was created.
  Warehouse(Settings settings, std::function<void(const std::string&)> notify);

  // Another warehouse, with the same store and resources.
  Warehouse Other(const std::string& folder, const std::string& catalog) const;

  Engine& engine() { return engine_; }
  const StorePtr& store() const { return store_; }
  const std::shared_ptr<S3Service>& s3() const { return s3_; }
  const std::string& folder() const { return folder_; }
  const std::string& database_address() const { return database_; }
  // For the files that go with the catalog: beside it, or else in the working directory.
  std::string StateFolder() const;
  const TierPrices& prices() const { return prices_; }
  void Notify(const std::string& message) const { notify_(message); }

  bool exists() const;
  // Throws kNotFound unless the warehouse exists, or may be created.
  Catalog& catalog(bool create = false);

  // An empty stand-in, unless the warehouse exists.
  Catalog& catalog_or_empty();

  // Works without a warehouse too, and creates one with the first namespace.
  std::unique_ptr<sql::Session> OpenSession();

  Pointer Register(const TableName& name, const std::string& location, RegisterOptions options);

 private:
  std::unique_ptr<Catalog> Open(const std::string& database) const;

  std::string folder_;
  std::string database_;
  std::string s3_endpoint_;
  TierPrices prices_;
  std::map<Tier, std::string> tier_folders_;
  std::function<void(const std::string&)> notify_;
  std::shared_ptr<S3Service> s3_;
  StorePtr store_;
  Engine engine_;
  CatalogHooks hooks_;
  std::unique_ptr<Catalog> catalog_;
  std::unique_ptr<Catalog> stand_in_;
};

}  // namespace tarn
