#include "tarn/service/warehouse.h"

#include <filesystem>

#include "tarn/base/error.h"
#include "tarn/service/catalog_specs.h"
#include "tarn/storage/location.h"

namespace tarn {

std::string DatabaseAddress(const std::string& uri) {
  constexpr std::string_view kScheme = "sqlite:";
  if (IsPostgresUri(uri)) return uri;
  if (uri.starts_with(kScheme) && uri != kScheme) return Absolute(uri.substr(kScheme.size()));
  // The rest may hold a password.
  throw Unsupported("a catalog of the kind \"{}\" is not supported",
                    uri.substr(0, uri.find_first_of(":=@ ")))
      .Hint("use sqlite:PATH or postgres://HOST/DATABASE");
}

TableName ParseTableName(const std::string& text) {
  TableName name = TableName::Parse(text);
  if (name.space.starts_with("tarn.")) name.space.erase(0, 5);
  return name;
}

Warehouse::Warehouse(Settings settings, std::function<void(const std::string&)> notify)
    : folder_(Absolute(settings.warehouse)),
      database_(folder_ + "/catalog.db"),
      s3_endpoint_(settings.s3_endpoint),
      prices_(settings.prices),
      tier_folders_(std::move(settings.tier_folders)),
      notify_(std::move(notify)),
      s3_(std::make_shared<S3Service>(settings.s3_endpoint)),
      store_(MakeStore(s3_)),
      engine_(settings.resources),
      hooks_{ConnectorFor(s3_), MakeSparkCluster(settings.spark, s3_->endpoint()),
             settings.lease_ms, settings.resources.threads} {
  if (folder_.empty()) throw Invalid("the warehouse has no path").Hint("give --warehouse a folder");
  if (IsRemote(folder_) && S3Path::Parse(folder_).bucket.empty())
    throw Invalid("the warehouse {} names no bucket", folder_);
  if (IsRemote(folder_) && settings.catalog.empty()) {
    throw Invalid("the warehouse {} needs a catalog outside it", folder_)
        .Hint("add --catalog sqlite:PATH or postgres://HOST/DATABASE");
  }
  if (settings.catalog.empty()) return;
  database_ = DatabaseAddress(settings.catalog);
}

std::string Warehouse::StateFolder() const {
  return IsPostgresUri(database_) ? Absolute(".") : ParentOf(database_);
}

Warehouse Warehouse::Other(const std::string& folder, const std::string& catalog) const {
  return {{folder, catalog, s3_endpoint_, engine_.resources()}, notify_};
}

bool Warehouse::exists() const {
  if (catalog_) return true;
  return IsPostgresUri(database_) ? Database::Open(database_)->HasTable("tarn_schema")
                                  : std::filesystem::exists(database_);
}

std::unique_ptr<Catalog> Warehouse::Open(const std::string& database) const {
  return std::make_unique<Catalog>(std::make_unique<PointerStore>(database), folder_, store_,
                                   std::make_shared<SystemClock>(), hooks_);
}

Catalog& Warehouse::catalog(bool create) {
  if (catalog_) return *catalog_;
  const bool is_new = !exists();
  if (is_new && !create) {
    if (IsPostgresUri(database_))
      throw NotFound("there is no warehouse in the catalog {}", Database::Open(database_)->name())
          .Hint("`tarn serve`, `tarn load` or CREATE DATABASE starts a new one");
    throw NotFound("there is no warehouse at {}", folder_)
        .Hint("name yours with --warehouse; `tarn load` or CREATE DATABASE starts a new one");
  }
  // A bucket that cannot be reached should not leave a catalog behind.
  if (is_new && IsRemote(folder_)) store_->List(folder_ + "/" + NewUuid());
  for (const std::string& folder : {folder_, StateFolder()}) {
    std::error_code failure;
    if (is_new && !IsRemote(folder)) std::filesystem::create_directories(folder, failure);
    if (failure)
      throw Error(ErrorKind::kUnavailable, "cannot create the warehouse {}: {}", folder,
                  failure.message());
  }
  auto opened = Open(database_);
  RequireOneWarehouse(opened->database(), folder_);
  catalog_ = std::move(opened);
  for (const auto& [tier, folder] : tier_folders_)
    catalog_->files().SetTierFolder(tier, Absolute(folder));
  if (is_new) notify_("created the warehouse " + folder_);
  return *catalog_;
}

Catalog& Warehouse::catalog_or_empty() {
  if (exists()) return catalog();
  if (!stand_in_) stand_in_ = Open(":memory:");
  return *stand_in_;
}

std::unique_ptr<sql::Session> Warehouse::OpenSession() {
  return std::make_unique<sql::Session>(engine_, [this](bool create) -> Catalog& {
    return create ? catalog(true) : catalog_or_empty();
  });
}

Pointer Warehouse::Register(const TableName& name, const std::string& location,
                            RegisterOptions options) {
  // A wrong location should not leave a new warehouse behind.
  const std::string file = FindTableAt(store_, Absolute(location));
  return catalog(true).Register(name, file, options);
}

}  // namespace tarn
