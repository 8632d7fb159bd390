// A warehouse, and what a user can ask of it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tarn/catalog/catalog.h"
#include "tarn/maintenance/tier_prices.h"
#include "tarn/sql/session.h"
#include "tarn/storage/s3_service.h"

namespace tarn {

struct Settings {
  std::string warehouse = "./warehouse";
  std::string catalog;  // `sqlite:PATH`; empty for the one in the warehouse.
  std::string s3_endpoint;
  Resources resources = Resources::OfThisMachine();
  TierPrices prices;
  std::map<Tier, std::string> tier_folders;  // The catalog remembers them.
};

class Warehouse {
 public:
  // Touches nothing yet. `notify` gets what the user should know, such as that it was created.
  Warehouse(Settings settings, std::function<void(const std::string&)> notify);

  Engine& engine() { return engine_; }
  const StorePtr& store() const { return store_; }
  const std::shared_ptr<S3Service>& s3() const { return s3_; }
  const std::string& folder() const { return folder_; }
  const std::string& database_file() const { return database_; }
  const TierPrices& prices() const { return prices_; }
  void Notify(const std::string& message) const { notify_(message); }

  bool exists() const;
  // Throws kNotFound unless the warehouse exists, or may be created.
  Catalog& catalog(bool create = false);

  // Works without a warehouse too, and creates one with the first namespace.
  std::unique_ptr<sql::Session> OpenSession();

  Pointer Register(const TableName& name, const std::string& location, RegisterOptions options);

 private:
  std::unique_ptr<Catalog> Open(const std::string& database) const;

  std::string folder_;
  std::string database_;
  TierPrices prices_;
  std::map<Tier, std::string> tier_folders_;
  std::function<void(const std::string&)> notify_;
  std::shared_ptr<S3Service> s3_;
  StorePtr store_;
  Engine engine_;
  std::unique_ptr<Catalog> catalog_;
  std::unique_ptr<Catalog> stand_in_;
};

}  // namespace tarn
