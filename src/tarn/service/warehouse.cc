#include "tarn/service/warehouse.h"

#include <filesystem>

#include "tarn/base/error.h"
#include "tarn/storage/location.h"

namespace tarn {

Warehouse::Warehouse(Settings settings, std::function<void(const std::string&)> notify)
    : folder_(Absolute(settings.warehouse)),
      database_(folder_ + "/catalog.db"),
      prices_(settings.prices),
      tier_folders_(std::move(settings.tier_folders)),
      notify_(std::move(notify)),
      s3_(std::make_shared<S3Service>(settings.s3_endpoint)),
      store_(MakeStore(s3_)),
      engine_(settings.resources) {
  if (folder_.empty()) throw Invalid("the warehouse has no path").Hint("give --warehouse a folder");
  if (IsRemote(folder_) && S3Path::Parse(folder_).bucket.empty())
    throw Invalid("the warehouse {} names no bucket", folder_);
  if (IsRemote(folder_) && settings.catalog.empty()) {
    throw Invalid("the warehouse {} needs a catalog outside it", folder_)
        .Hint("add --catalog sqlite:PATH");
  }
  if (settings.catalog.empty()) return;
  constexpr std::string_view kScheme = "sqlite:";
  if (!settings.catalog.starts_with(kScheme) || settings.catalog == kScheme) {
    throw Unsupported("a catalog of the kind \"{}\" is not supported yet",
                      settings.catalog.substr(0, settings.catalog.find(':')))
        .Hint("use sqlite:PATH");
  }
  database_ = Absolute(settings.catalog.erase(0, kScheme.size()));
}

bool Warehouse::exists() const { return catalog_ || std::filesystem::exists(database_); }

std::unique_ptr<Catalog> Warehouse::Open(const std::string& database) const {
  return std::make_unique<Catalog>(std::make_unique<PointerStore>(database), folder_, store_,
                                   std::make_shared<SystemClock>());
}

Catalog& Warehouse::catalog(bool create) {
  if (catalog_) return *catalog_;
  const bool is_new = !exists();
  if (is_new && !create) {
    throw NotFound("there is no warehouse at {}", folder_)
        .Hint("name yours with --warehouse; `tarn load` or CREATE DATABASE starts a new one");
  }
  // A bucket that cannot be reached should not leave a catalog behind.
  if (is_new && IsRemote(folder_)) store_->List(folder_ + "/" + NewUuid());
  for (const std::string& folder : {folder_, ParentOf(database_)}) {
    std::error_code failure;
    if (is_new && !IsRemote(folder)) std::filesystem::create_directories(folder, failure);
    if (failure)
      throw Error(ErrorKind::kUnavailable, "cannot create the warehouse {}: {}", folder,
                  failure.message());
  }
  catalog_ = Open(database_);
  for (const auto& [tier, folder] : tier_folders_)
    catalog_->files().SetTierFolder(tier, Absolute(folder));
  if (is_new) notify_("created the warehouse " + folder_);
  return *catalog_;
}

std::unique_ptr<sql::Session> Warehouse::OpenSession() {
  return std::make_unique<sql::Session>(engine_, [this](bool create) -> Catalog& {
    if (create || exists()) return catalog(create);
    if (!stand_in_) stand_in_ = Open(":memory:");
    return *stand_in_;
  });
}

Pointer Warehouse::Register(const TableName& name, const std::string& location,
                            RegisterOptions options) {
  // A wrong location should not leave a new warehouse behind.
  const std::string file = FindTableAt(store_, Absolute(location));
  return catalog(true).Register(name, file, options);
}

}  // namespace tarn
